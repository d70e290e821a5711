import pytest
import torch
from tiny_models import NLI_LABELS, tiny_scorer, tiny_tokenizer, with_settings

from stages import InputError
from stages.scorers.local import sharing
from stages.scorers.local.batching import pad_rows
from stages.scorers.local.heads import FILTER_TEMPLATE, OPTION_TEMPLATE
from stages.scorers.local.prompts import PromptBuilder
from stages.scorers.protocol import Request
from stages.scorers.settings import ScorerSettings

CONTEXT = "a flood closed the mill in spring"
OPTIONS = ("a flood", "a fire in town", "a baker", "")
HEADS = [
    f"{body}For{head}"
    for body in ("Bert", "DebertaV2")
    for head in ("SequenceClassification", "MultipleChoice")
]


def settings(template=OPTION_TEMPLATE, **more):
    return ScorerSettings(
        kind="multiple-choice", select_all=template, select_one=template, shared_context=True, **more
    )


def scorers(name, layers):
    labels = {"id2label": NLI_LABELS} if "Sequence" in name else {}
    plain = tiny_scorer(name, num_hidden_layers=layers, **labels)
    return plain, with_settings(plain, shared_context=True)


def logits(scorer, options, context=CONTEXT):
    return scorer.score([Request(context, "why", tuple(options), True)])[0].logits


def test_context_and_question_are_read_once():
    tokenizer = tiny_tokenizer()
    (row,) = (
        PromptBuilder(tokenizer, settings())
        .encode(Request("the river", "why", ("a flood", "a fire"), True))
        .rows
    )
    assert (
        tokenizer.decode(row["input_ids"])
        == "[CLS] the river [SEP] why [CLS] a flood [SEP] [CLS] a fire [SEP]"
    )
    assert row["position_ids"] == [0, 1, 2, 3, 4, 0, 5, 6, 7, 0, 5, 6, 7]
    owners, positions = (pad_rows([row], 0)[name] for name in (sharing.OWNER, "position_ids"))
    sees, read = sharing.sight(owners, positions, False), sharing.first_tokens(owners, positions)
    assert read[0].nonzero()[:, 0].tolist() == [5, 9]
    assert sees[0, 2].nonzero()[:, 0].tolist() == [0, 1, 2, 3, 4]
    assert sees[0, 10].nonzero()[:, 0].tolist() == [1, 2, 3, 4, 9, 10, 11, 12]


@pytest.mark.parametrize("name", HEADS)
def test_with_one_layer_the_scores_are_the_plain_models(name):
    """Only from the second layer on does it matter that the context has not seen the option."""
    plain, shared = scorers(name, layers=1)
    for context in (CONTEXT, "", CONTEXT * 30):
        assert logits(shared, OPTIONS, context) == pytest.approx(logits(plain, OPTIONS, context), abs=1e-4)


@pytest.mark.parametrize("name", HEADS)
def test_a_score_depends_on_no_other_option_and_no_other_question(name):
    plain, shared = scorers(name, layers=3)
    together = logits(shared, OPTIONS)
    assert together != pytest.approx(logits(plain, OPTIONS), abs=1e-3)
    assert together == pytest.approx([logits(shared, [option])[0] for option in OPTIONS], abs=1e-4)
    assert together == pytest.approx(logits(shared, OPTIONS[::-1])[::-1], abs=1e-4)
    requests = [
        Request(f"the {CONTEXT}", "who", OPTIONS[::-1], False),
        Request(CONTEXT, "why", OPTIONS, True),
    ]
    assert shared.score(requests)[1].logits == pytest.approx(together, abs=1e-4)


def test_many_long_options_are_spread_over_rows():
    _, shared = scorers("BertForMultipleChoice", layers=2)
    shared = with_settings(shared, max_length=32)
    options = [f"{'mill ' * count}fire" for count in range(14)]
    rows = (
        PromptBuilder(shared.checkpoint.tokenizer, shared.settings)
        .encode(Request(CONTEXT, "why", tuple(options), True))
        .rows
    )
    assert len(rows) > 1
    assert max(len(row["input_ids"]) for row in rows) <= 64
    assert logits(shared, options) == pytest.approx([logits(shared, [o])[0] for o in options], abs=1e-4)


def test_the_model_is_left_as_it_was():
    plain, shared = scorers("DebertaV2ForMultipleChoice", layers=2)
    before = logits(plain, OPTIONS)
    logits(shared, OPTIONS)
    assert torch.equal(torch.tensor(logits(plain, OPTIONS)), torch.tensor(before))


def test_t5_reads_a_select_all_passage_once_and_the_options_in_any_order():
    plain = tiny_scorer("T5ForConditionalGeneration")
    shared = type(plain)(plain.checkpoint, plain.settings.model_copy(update={"shared_context": True}))
    forward, backward, one = (
        Request("a flood closed the mill " * 20, "why", options, multi)
        for options, multi in (
            (("fire", "a flood", "the baker"), True),
            (("the baker", "a flood", "fire"), True),
            (tuple("abcdefgh"), False),
        )
    )
    first, second = shared.score([forward, backward])
    assert first.logits == pytest.approx(second.logits[::-1], abs=1e-5)
    assert len(set(first.logits)) == 3
    assert first.tokens < plain.score([forward])[0].tokens / 2
    assert shared.score([one]) == plain.score([one])


def test_what_cannot_share_is_refused():
    with pytest.raises(ValueError, match="end in"):
        settings(FILTER_TEMPLATE)
    with pytest.raises(InputError, match="BERT and DeBERTa-v3"):
        with_settings(tiny_scorer("RobertaForMultipleChoice"), shared_context=True)
