import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from tiny_models import NLI_LABELS, WORDS, for_both_kinds, tiny_scorer

from stages import Context, InputError, Pipeline, Question, Result
from stages.chain.answerer import Answerer
from stages.chain.context_filter import ContextFilter
from stages.chain.eliminator import Eliminator
from stages.chain.rules import AnswererRule, EliminatorRule, FilterRule
from stages.errors import collect_notices

PASSAGE = "The baker was in town. A flood closed the mill. It was spring."
WHY = "Why did the mill close?"
OPTIONS = ["a flood", "a fire", "the baker", "winter"]


def random_questions(count, seed=0):
    rng = random.Random(seed)

    def words(most):
        return " ".join(rng.choices(WORDS.split(), k=rng.randint(1, most)))

    return [
        Question(
            words(8) + "?",
            [f"{words(4)} {index}" for index in range(rng.choice([1, 2, 4, 14]))],
            context=rng.choice([None, PASSAGE, [words(9) for _ in range(rng.choice([1, 7, 60]))]]),
            multi=rng.random() < 0.5,
            id=f"q{number}",
        )
        for number in range(count)
    ]


def scores(result):
    return [option.score for option in result.options]


def with_rule(stage, rule):
    return type(stage)(stage.scorer, for_both_kinds(rule))


@pytest.mark.parametrize("thresholds", [{}, {"eliminator": 0.6}, {"filter": 1, "eliminator": 1}])
def test_results_keep_their_promises(tiny_pipeline, thresholds):
    eliminator = with_rule(tiny_pipeline.eliminator, EliminatorRule(drop=1))
    qa = Pipeline(tiny_pipeline.filter, eliminator, tiny_pipeline.answerer)
    questions = random_questions(70)
    results = list(qa.predict(questions, thresholds=thresholds))
    assert [result.id for result in results] == [question.id for question in questions]
    for question, result in zip(questions, results, strict=True):
        assert [option.text for option in result.options] == question.options
        assert result.answers == [i for i, option in enumerate(result.options) if option.status == "selected"]
        others = [score for i, score in enumerate(scores(result)) if i not in result.answers]
        assert all(scores(result)[answer] >= max(others, default=0) for answer in result.answers)
        for option in result.options:
            assert (option.status == "eliminated") == (option.scores["answerer"] is None)
        if not question.multi:
            assert len(result.answers) == 1
            assert sum(scores(result)) == pytest.approx(1)
        assert bool(result.evidence) == bool(question.context)
        assert [e.index for e in result.evidence] == sorted({e.index for e in result.evidence})
        assert Result.from_dict(result.to_dict()) == result


@pytest.mark.parametrize(
    ("class_name", "config"),
    [
        ("BertForSequenceClassification", {"id2label": NLI_LABELS}),
        ("BertForMultipleChoice", {}),
        ("T5ForConditionalGeneration", {}),
    ],
)
def test_a_question_scores_in_a_mixed_batch_as_it_does_alone(class_name, config):
    qa = Pipeline(answerer=Answerer(tiny_scorer(class_name, **config), for_both_kinds(AnswererRule())))
    questions = random_questions(12, seed=1)
    assert {2, 4, 14} <= {len(question.options) for question in questions}
    for question, together in zip(questions, qa.predict(questions), strict=True):
        assert scores(together) == pytest.approx(scores(next(qa.predict([question]))), abs=1e-4)
        assert len(set(scores(together))) == len(question.options)


def test_labels_change_no_prediction(tiny_pipeline):
    questions = random_questions(10)
    labelled = [replace(q, answers=[0], evidence=[0], evidence_texts=["A flood."]) for q in questions]
    assert list(tiny_pipeline.predict(labelled)) == list(tiny_pipeline.predict(questions))


def test_results_stream_from_endless_input(tiny_pipeline):
    results = tiny_pipeline.predict(itertools.repeat(Question(WHY, OPTIONS)))
    assert [result.id for result in itertools.islice(results, 3)] == ["1", "2", "3"]


def test_evidence_slices_the_passage(tiny_pipeline):
    result = tiny_pipeline(WHY, OPTIONS, context=PASSAGE)
    assert result.context_kind == "passage"
    assert len(result.evidence) == 3
    assert all(PASSAGE[e.start : e.end] == e.text for e in result.evidence)


def test_own_context_wins_over_the_shared_one(tiny_pipeline):
    questions = [Question(WHY, OPTIONS, context=own) for own in (["Its own."], None, "  ")]
    results = tiny_pipeline.predict(questions, context=["The shared one."])
    assert [r.evidence[0].text for r in results] == ["Its own.", "The shared one.", "The shared one."]


def test_no_context_is_named_as_such(tiny_pipeline):
    result = tiny_pipeline(WHY, OPTIONS)
    assert (result.context_kind, result.evidence, result.truncated) == ("none", [], False)


LONG = " ".join(f"This is filler sentence number {i}." for i in range(500)) + " A flood closed the mill."


def test_evidence_at_the_end_of_a_long_document_is_found(tiny_pipeline):
    result = tiny_pipeline(WHY, OPTIONS, context=LONG)
    assert (result.context_kind, result.truncated) == ("retrieved", False)
    assert (result.evidence[-1].index, result.evidence[-1].text) == (500, "A flood closed the mill.")


def test_without_the_filter_a_long_document_is_cut_and_flagged(tiny_pipeline):
    result = tiny_pipeline(WHY, OPTIONS, context=LONG, skip=["filter"], trace=True)
    assert result.truncated
    assert 10 < len(result.evidence) == result.trace["answerer"]["sentences"] < 100
    assert result.trace["answerer"]["tokens"] <= 512


def test_the_window_shuts_out_the_least_relevant_sentences(tiny_pipeline):
    keeps_all = ContextFilter(None, for_both_kinds(FilterRule(lexical_weight=1)))
    context = ["bread and water " * 10] * 30 + ["A flood closed the mill."]
    result = Pipeline(keeps_all, None, tiny_pipeline.answerer)(WHY, OPTIONS, context)
    assert result.truncated
    assert result.evidence[-1].index == 30


def test_a_shared_book_is_embedded_once(tiny_pipeline):
    book = Context.from_sentences([f"filler number {i}" for i in range(200)], kind="lines")
    embedded = []
    hook = tiny_pipeline.filter.retriever.embedder.checkpoint.model.register_forward_hook(
        lambda module, inputs, output: embedded.append(len(output.last_hidden_state))
    )
    results = [tiny_pipeline(WHY, OPTIONS, book) for _ in range(3)]
    hook.remove()
    assert sum(embedded) == 200 + 3 * (1 + len(OPTIONS))
    assert len(results[0].evidence) == 5


def test_a_context_of_stop_words_is_still_read(tiny_pipeline):
    assert tiny_pipeline(WHY, OPTIONS, ["the", "..."] * 30).evidence


@pytest.mark.parametrize("role", ["filter", "eliminator"])
def test_skipping_a_stage_is_leaving_it_out(tiny_pipeline, role):
    stages = {name: getattr(tiny_pipeline, name) for name in ("filter", "eliminator", "answerer")}
    questions = random_questions(8)
    skipped = list(tiny_pipeline.predict(questions, skip=[role], trace=True))
    assert skipped == list(Pipeline(**stages | {role: None}).predict(questions))
    assert set(skipped[0].trace) == set(stages) - {role}


def test_the_eliminator_drops_the_least_plausible(tiny_pipeline):
    eliminator = with_rule(tiny_pipeline.eliminator, EliminatorRule(drop=2))
    result = Pipeline(None, eliminator, tiny_pipeline.answerer)(WHY, OPTIONS, PASSAGE)
    ranked = sorted(result.options, key=lambda option: option.scores["eliminator"])
    assert [option.status == "eliminated" for option in ranked] == [True, True, False, False]


@pytest.mark.parametrize(("threshold", "min_answers", "count"), [(0, 0, 4), (1, 0, 0), (1, 1, 1)])
def test_select_all_takes_what_passes_the_threshold(tiny_pipeline, threshold, min_answers, count):
    answerer = with_rule(tiny_pipeline.answerer, AnswererRule(threshold=threshold, min_answers=min_answers))
    assert len(Pipeline(answerer=answerer)(WHY, OPTIONS, PASSAGE, multi=True).answers) == count


def test_overrides_do_not_leak_between_threads(tiny_pipeline):
    def ask(number):
        return tiny_pipeline(WHY, OPTIONS, PASSAGE, thresholds={"filter": number % 2})

    with ThreadPoolExecutor(8) as pool:
        assert [len(result.evidence) for result in pool.map(ask, range(24))] == [3, 1] * 12


def test_an_unfitted_kind_gets_a_notice(tiny_pipeline):
    settings = tiny_pipeline.answerer.settings.model_copy(update={"fitted_for": ("select_one",)})
    qa = Pipeline(answerer=Answerer(tiny_pipeline.answerer.scorer, settings))
    with collect_notices() as notices:
        qa(WHY, OPTIONS)
        assert notices == []
        qa(WHY, OPTIONS, multi=True)
    assert "select-all" in notices[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"skip": ["answerer"]}, "filter and eliminator"),
        ({"thresholds": {"fliter": 0.2}}, "name one of filter"),
        ({"thresholds": {"filter": 20}}, "from 0 to 1"),
    ],
)
def test_bad_overrides_are_refused_at_the_call(tiny_pipeline, arguments, message):
    with pytest.raises(InputError, match=message):
        tiny_pipeline.predict([], **arguments)


def test_misplaced_arguments_are_explained(tiny_pipeline):
    with pytest.raises(InputError, match="list of one or more texts"):
        tiny_pipeline(WHY, "a flood")
    with pytest.raises(InputError, match="pass Question objects"):
        list(tiny_pipeline.predict([WHY]))
    with pytest.raises(InputError, match="from_stages"):
        Pipeline(answerer=Eliminator(tiny_pipeline.eliminator.scorer, tiny_pipeline.eliminator.settings))


@pytest.mark.parametrize("thresholds", [{}, {"answerer": 0.9}])
def test_the_answerer_is_not_asked_what_the_eliminator_is_sure_of(tiny_pipeline, thresholds):
    rule = EliminatorRule(scale=3, threshold=0.05, accept=0.7)
    questions, seen = random_questions(70), set()
    for bias in (0, 6):
        eliminator = with_rule(tiny_pipeline.eliminator, rule.model_copy(update={"bias": bias}))
        qa = Pipeline(tiny_pipeline.filter, eliminator, tiny_pipeline.answerer)
        results = qa.predict(questions, thresholds=thresholds, trace=True)
        for question, result in zip(questions, results, strict=True):
            sure = [option for option in result.options if option.scores["eliminator"] >= 0.7]
            seen |= {question.multi} if sure else set()
            for option in sure:
                needed = thresholds.get("answerer", 0.5) if question.multi else 0
                assert option.status == ("selected" if option.score >= needed else "rejected")
                assert option.scores["answerer"] is None
                assert option.score == pytest.approx(option.scores["eliminator"])
            if sure and not question.multi:
                assert (len(result.answers), result.trace["answerer"]["tokens"]) == (1, 0)
                assert sum(scores(result)) == pytest.approx(1)
            others = [score for i, score in enumerate(scores(result)) if i not in result.answers]
            assert all(scores(result)[answer] >= max(others, default=0) for answer in result.answers)
            assert bool(result.evidence) == bool(question.context)
    assert seen == {True, False}


@pytest.mark.parametrize("weight", [0.3, 1])
def test_a_blend_is_the_weighted_mean_of_the_two_stages_logits(tiny_pipeline, weight):
    eliminator = with_rule(tiny_pipeline.eliminator, EliminatorRule(scale=2, bias=9, drop=1))
    own, blended = (
        Pipeline(tiny_pipeline.filter, eliminator, with_rule(tiny_pipeline.answerer, rule))
        for rule in (AnswererRule(scale=0.1), AnswererRule(scale=0.1, eliminator_weight=weight))
    )
    questions, changed = random_questions(50), set()
    results = zip(questions, own.predict(questions), blended.predict(questions), strict=True)
    for question, before, after in results:
        assert [o.scores for o in after.options] == [o.scores for o in before.options]
        left = {i: o for i, o in enumerate(after.options) if o.status != "eliminated"}

        def odds(scores):
            return scores["eliminator"] ** weight * scores["answerer"] ** (1 - weight)

        right = {i: odds(o.scores) for i, o in left.items()}
        for index, option in left.items():
            if question.multi:
                wrong = odds({role: 1 - score for role, score in option.scores.items()})
                assert option.score == pytest.approx(right[index] / (right[index] + wrong))
                assert (index in after.answers) == (option.score >= 0.5)
            else:
                share = option.score / sum(o.score for o in left.values())
                assert share == pytest.approx(right[index] / sum(right.values()))
        assert question.multi or after.answers == [max(right, key=right.get)]
        changed |= {question.multi} if after.answers != before.answers else set()
    assert changed == {True, False}
    assert list(blended.predict(questions, skip="eliminator")) == list(
        own.predict(questions, skip="eliminator")
    )
