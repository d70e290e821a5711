import pickle
import random
import shutil
import stat

import numpy as np
import pytest
from huggingface_hub import constants
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from tiny_models import for_both_kinds

from stages import Context, InputError, Question
from stages.chain.case import open_cases
from stages.chain.context_filter import ContextFilter
from stages.chain.indexes import embedding_cosines, tfidf_cosines
from stages.chain.rules import FilterRule
from stages.chain.tfidf import STOP_WORDS, TfidfIndex
from stages.documents import sentences as splitting
from stages.errors import collect_notices


class Counting:
    def __init__(self, embedder, fingerprint="tiny"):
        self.embedder, self.fingerprint, self.texts = embedder, fingerprint, []

    def embed(self, texts):
        self.texts += [text for text in texts if text != "query"]
        return self.embedder.embed(texts)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.delenv("STAGES_INDEX_CACHE_MB", raising=False)
    return tmp_path / "assets" / "qa-stages" / "indexes"


@pytest.fixture
def book(tmp_path):
    (folder := tmp_path / "book").mkdir()
    for chapter, subject in enumerate(["mill", "flood", "fire"]):
        (folder / f"{chapter}.md").write_text(" ".join(f"The {subject} had {n} owners." for n in range(20)))
    return folder


@pytest.fixture
def index(tiny_pipeline, cache):
    def index(context, fingerprint="tiny"):
        embedder = Counting(tiny_pipeline.filter.retriever.embedder, fingerprint)
        return next(embedding_cosines(context, [["query"]], embedder)), len(embedder.texts)

    return index


def test_a_book_is_embedded_once_and_an_edited_chapter_costs_only_itself(index, book):
    first, embedded = index(Context.from_path(book))
    again, embedded_again = index(pickle.loads(pickle.dumps(Context.from_path(book))))
    assert (embedded, embedded_again) == (60, 0)
    assert np.array_equal(first, again)
    (book / "1.md").write_text("The flood came. It went.")
    edited, embedded = index(Context.from_path(book))
    assert embedded == 2
    assert edited == pytest.approx(index(Context.from_path(book, cache=False))[0], abs=1e-5)
    assert index(Context.from_path(book), "another embedder")[1] == 42


def test_the_cache_is_private_and_heals_itself(index, book, cache):
    first, _ = index(Context.from_path(book))
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    damaged = next(cache.glob("*.vectors"))
    damaged.write_bytes(b"\1" + damaged.read_bytes()[:-1])
    healed, embedded = index(Context.from_path(book))
    assert (embedded, index(Context.from_path(book))[1]) == (20, 0)
    assert healed == pytest.approx(first, abs=1e-5)


def test_only_files_are_cached_and_the_cache_can_be_turned_off(index, book, cache, monkeypatch):
    index(Context.from_text((book / "0.md").read_text()))
    index(Context.from_path(book, cache=False))
    monkeypatch.setenv("STAGES_INDEX_CACHE_MB", "0")
    index(Context.from_path(book))
    index(Context.from_sentences(["The mill."]))
    assert not cache.exists()
    monkeypatch.setenv("STAGES_INDEX_CACHE_MB", "off")
    with pytest.raises(InputError, match="0 for no cache"):
        index(Context.from_path(book))


def test_the_files_used_longest_ago_leave_a_full_cache(index, book, cache, monkeypatch):
    cache.mkdir(parents=True)
    (old := cache / "old.vectors").write_bytes(bytes(10**6))
    monkeypatch.setenv("STAGES_INDEX_CACHE_MB", "1")
    index(Context.from_path(book))
    assert not old.exists()
    assert index(Context.from_path(book))[1] == 0


def test_a_cache_that_cannot_be_written_stops_nothing(index, book, cache):
    cache.parent.parent.write_text("a file in the folder's place")
    assert index(Context.from_path(book))[1] == 60


@pytest.fixture
def parsed(cache, monkeypatch):
    files, parse = [], splitting.parse_document
    monkeypatch.setattr(
        splitting, "parse_document", lambda data, file: files.append(file.name) or parse(data, file)
    )
    return files


def test_a_file_is_read_again_only_if_its_content_kind_or_reader_changes(parsed, book, tmp_path, monkeypatch):
    (book / "0.md").write_text("# Mills\n\nThey grind. They turn.")
    first = Context.from_path(book)
    again = Context.from_path(shutil.copytree(book, tmp_path / "copy"))
    assert (again.sentences, again.kind, len(parsed)) == (first.sentences, first.kind, 3)
    (book / "1.md").write_text("The flood came.")
    Context.from_path(book)
    assert parsed[3:] == ["1.md"]
    Context.from_path(book, "lines")
    monkeypatch.setattr(splitting, "_reader_version", lambda: "newer")
    Context.from_path(book)
    assert len(parsed) == 10


def test_a_readers_notice_is_repeated_from_the_cache_with_the_files_present_name(parsed, tmp_path):
    for name in ("first.txt", "moved.txt"):
        (tmp_path / name).write_bytes("The café closed.".encode("cp1252"))
        with collect_notices() as notices:
            Context.from_path(tmp_path / name)
        assert [message.partition(" is not UTF-8")[0] for message in notices] == [str(tmp_path / name)]
    assert parsed == ["first.txt"]


def test_questions_on_one_book_are_shortlisted_together_as_each_would_be_alone(tiny_pipeline, book, cache):
    retriever, context = tiny_pipeline.filter.retriever, Context.from_path(book)
    questions = [Question(f"Who had {n} owners?", ["mill", "fire", "flood"][: 2 + n % 2]) for n in range(20)]
    for together, question in zip(retriever.shortlists(questions, context), questions, strict=True):
        (alone,) = retriever.shortlists([question], context)
        assert sorted(together.values()) == pytest.approx(sorted(alone.values()), abs=1e-5)


@pytest.mark.parametrize(
    ("terms", "options"),
    [
        ("words", {"stop_words": "english", "token_pattern": r"\w+"}),
        ("characters", {"analyzer": "char_wb", "ngram_range": (2, 4)}),
    ],
)
def test_tfidf_is_that_of_scikit_learn(terms, options):
    chance = random.Random(0)
    words = ["The", "a", "I", "mill", "Mill's", "Müller", "洪水", "1911", "x_y", "İ", "flood,", "\n", "", "?"]
    for _ in range(30):
        query, *texts = (" ".join(chance.choices(words, k=chance.randrange(9))) for _ in range(12))
        vectorizer = TfidfVectorizer(sublinear_tf=True, **options)
        expected = (vectorizer.fit_transform(texts) @ vectorizer.transform([query]).T).toarray()[:, 0]
        assert TfidfIndex(texts, terms).cosines(query) == pytest.approx(expected, abs=1e-12)
    assert STOP_WORDS == ENGLISH_STOP_WORDS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("texts", [[], ["the", "?"]])
def test_texts_without_a_term_match_nothing(texts):
    assert TfidfIndex(texts, "words").cosines("the mill").tolist() == [0] * len(texts)


def test_a_passage_can_be_ranked_without_the_filters_model(tiny_pipeline):
    rule = FilterRule(lexical_weight=10, max_sentences=1, lexical_passages=True)
    stage = ContextFilter(tiny_pipeline.filter.scorer, for_both_kinds(rule))
    short = ["The baker slept.", "The barn burnt."]
    cases = list(
        open_cases([Question("Which barn?", ["a", "b"], context=own) for own in (short, short * 30)])
    )
    stage.run(cases)
    assert cases[0].kept == [1]
    assert [case.trace["filter"]["tokens"] > 0 for case in cases] == [False, True]


def test_questions_that_take_turns_share_their_passages():
    questions = [Question("Who?", ["a", "b"], context=f"Passage {n % 100}.") for n in range(300)]
    cases = list(open_cases(questions))
    assert len({id(case.context) for case in cases}) == 100


@pytest.mark.parametrize(
    ("sentences", "query"),
    [
        (["Der Müller schlief.", "Ein Frühjahrshochwasser kam."], "Wann war das Hochwasser?"),
        (["工人回家了。", "洪水关闭了磨坊。"], "磨坊为什么关闭？"),
        (["Рабочие ушли домой.", "Мельницу закрыли."], "Где мельница?"),
    ],
)
def test_runs_of_characters_match_where_whole_words_do_not(sentences, query):
    context = Context.from_sentences(sentences)
    assert not tfidf_cosines(context, query, "words").any()
    assert tfidf_cosines(context, query, "characters").argmax() == 1
