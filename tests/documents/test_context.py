import textwrap
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages import Context, InputError
from stages.documents.splitting import MAX_SENTENCE_CHARS

SENTENCES = [
    "The mill on the river Wend ground flour for the whole valley until the great flood of 1984.",
    "Dr. Hale, who owned it, sold the wheel to a museum in Leeds.",
    "Nobody has lived there since, although the roof was mended twice by the parish.",
]
FACTS = ["a bee is an insect", "Mars is a planet", "water boils when it is heated enough", "ice floats"]


def texts(context):
    return [" ".join(sentence.text.split()) for sentence in context.sentences]


@pytest.mark.parametrize("width", [25, 40, 60, 72, 80, 100, 500])
@pytest.mark.parametrize("count", [1, 3])
def test_wrapped_prose_is_not_a_list_of_facts(width, count):
    context = Context.from_text(textwrap.fill(" ".join(SENTENCES[:count]), width))
    assert (context.kind, texts(context)) == ("prose", SENTENCES[:count])


@pytest.mark.parametrize("line", ["{}\n", "{}\r\n", '"{}"\n', " {}\n\n"])
def test_list_of_facts(line):
    context = Context.from_text("".join(map(line.format, FACTS)))
    assert (context.kind, texts(context)) == ("lines", FACTS)


def test_kind_can_be_given():
    assert len(Context.from_text("One ran. Two hid.\nThree slept. Four ate.", "lines")) == 2
    assert len(Context.from_text("bees fly\nand ice floats", "prose")) == 1
    with pytest.raises(InputError, match='"prose" or "lines"'):
        Context.from_text("One.", "facts")


def test_headings_and_list_items_are_sentences_of_their_own():
    lines = ["History", *SENTENCES[:1], "Bring these:", "- a rope", "- a lamp"]
    assert texts(Context.from_text("\n".join(lines), "prose")) == lines


@pytest.mark.parametrize("unit", ["and so on ", "字"])
def test_text_without_full_stops_is_cut_into_pieces(unit):
    context = Context.from_text(unit * 2_000)
    assert max(len(sentence.text) for sentence in context.sentences) <= MAX_SENTENCE_CHARS


def test_given_sentences_keep_their_indices():
    assert texts(Context.from_sentences(["One. Two.", "", "One. Two."])) == ["One. Two.", "", "One. Two."]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from([*"\n\n\r .?é🙂-", "The mill", "closed", "1. ", "x" * 500])).map("".join))
def test_sentences_slice_the_text_in_order_and_lose_nothing(text):
    for kind in (None, "prose", "lines"):
        sentences = Context.from_text(text, kind).sentences
        assert all(s.text == text[s.start : s.end] == s.text.strip() != "" for s in sentences)
        assert "".join("".join(s.text for s in sentences).split()) == "".join(text.split())


def test_time_grows_in_step_with_length():
    def seconds(count):
        text = " ".join(f"The mill closed in year {number} of the war." for number in range(count))
        start = time.process_time()
        assert len(Context.from_text(text)) == count
        return time.process_time() - start

    assert seconds(40_000) < 30 * seconds(4_000)


def test_paragraphs_with_a_space_before_each_stop_are_prose():
    text = "The mill was old . Its wheel was broken .\nA flood came . The town left it empty ."
    context = Context.from_text(text)
    assert (context.kind, len(context)) == ("prose", 4)
