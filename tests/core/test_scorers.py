import pytest
import torch
import transformers
from tiny_models import NLI_LABELS, tiny_checkpoint, tiny_scorer, tiny_tokenizer

from stages.scorers.local.batching import batches_by_length
from stages.scorers.local.catalogue import default_settings
from stages.scorers.local.checkpoint import Checkpoint
from stages.scorers.local.heads import OPTION_TEMPLATE
from stages.scorers.local.prompts import PromptBuilder
from stages.scorers.local.seq2seq import LISTING_PROMPT, YES_NO_PROMPT, Seq2SeqScorer
from stages.scorers.protocol import Request
from stages.scorers.settings import ScorerSettings, Template

PAIRS = ScorerSettings(
    kind="multiple-choice", select_all=OPTION_TEMPLATE, select_one=OPTION_TEMPLATE, max_length=64
)
PROMPTS = ScorerSettings(kind="seq2seq", select_all=YES_NO_PROMPT, select_one=LISTING_PROMPT, max_length=128)


def read(settings, context, question, options, multi=False):
    """What the model would read, decoded, and whether anything was cut."""
    tokenizer = tiny_tokenizer()
    encoding = PromptBuilder(tokenizer, settings).encode(Request(context, question, tuple(options), multi))
    assert all(len(row["input_ids"]) <= settings.max_length for row in encoding.rows)
    return [tokenizer.decode(row["input_ids"]) for row in encoding.rows], encoding.truncated


def test_the_input_holds_context_question_and_option():
    assert read(PAIRS, "the river", "why", ["flood", "fire"]) == (
        ["[CLS] the river [SEP] why flood [SEP]", "[CLS] the river [SEP] why fire [SEP]"],
        False,
    )


def test_only_context_is_cut_and_every_option_sees_the_same():
    (short, long), truncated = read(PAIRS, "river " * 5000, "why", ["flood", "fire " * 40])
    assert truncated
    assert short.endswith("why flood [SEP]")
    assert long.count("fire") == 40
    assert short.count("river") == long.count("river") == 64 - 44


def test_an_option_that_overflows_the_window_is_cut_alone():
    (short, long), truncated = read(PAIRS, "the river", "why", ["flood", "fire " * 400])
    assert truncated
    assert short == "[CLS] the river [SEP] why flood [SEP]"
    assert long.startswith("[CLS] the river [SEP] why fire fire")


def test_a_question_that_overflows_the_window_keeps_its_end():
    (row,), truncated = read(PAIRS, "the river", "town " * 400 + "why", ["flood"])
    assert truncated
    assert row.endswith("town why flood [SEP]")


@pytest.mark.parametrize(
    ("options", "multi", "rows"),
    [
        (["flood", "fire"], False, 1),
        (["flood"] * 2, True, 2),
        (["mill"] * 14, False, 14),
        (["mill " * 50] * 3, False, 3),
    ],
)
def test_options_are_listed_unless_too_many_or_too_long(options, multi, rows):
    texts, truncated = read(PROMPTS, "the river", "why", options, multi)
    assert (len(texts), truncated) == (rows, False)


def test_users_text_is_neither_template_nor_special_token():
    (row,), _ = read(PAIRS, "{question} [SEP]", "flood", ["{context}"])
    assert (row.count("[SEP]"), row.count("flood")) == (2, 1)


def test_a_template_must_name_all_three_parts():
    with pytest.raises(ValueError, match="once each"):
        Template(text="{question} {candidate}")


def test_batches_hold_each_row_once_with_little_padding():
    lengths = [10, 500, 12, 480, 11, 490, 500, 470, 90]
    batches = list(batches_by_length(lengths, compact=True))
    assert sorted(position for batch in batches for position in batch) == list(range(len(lengths)))
    assert sum(len(batch) * lengths[batch[0]] for batch in batches) < 1.05 * sum(lengths)


def test_an_nli_head_is_read_as_entailment_against_the_rest():
    scorer = tiny_scorer("BertForSequenceClassification", id2label=NLI_LABELS)
    inputs = scorer.checkpoint.tokenizer("the river", "why flood", return_tensors="pt")
    entailment = scorer.checkpoint.model(**inputs).logits.softmax(-1)[0, 1]
    (scored,) = scorer.score([Request("the river", "why", ("flood",), True)])
    assert scored.logits == pytest.approx([entailment.logit().item()], abs=1e-5)


def tiny_bart():
    tokenizer = tiny_tokenizer()
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    config = transformers.BartConfig(
        vocab_size=len(tokenizer),
        d_model=16,
        init_std=0.4,
        architectures=["BartForConditionalGeneration"],
        **{f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in sizes.items()},
    )
    return Checkpoint(transformers.BartForConditionalGeneration(config).eval(), tokenizer)


@pytest.mark.parametrize(
    "build",
    [
        lambda: tiny_checkpoint("T5ForConditionalGeneration", tie_word_embeddings=False),
        lambda: tiny_checkpoint("T5ForConditionalGeneration", feed_forward_proj="relu"),
        tiny_bart,
    ],
    ids=["flan-t5", "original-t5", "bart"],
)
def test_prompt_scores_equal_the_plain_models_logits(build):
    checkpoint = build()
    model, tokenizer = checkpoint.model, checkpoint.tokenizer

    def plain(prompt, labels):
        start = torch.tensor([[model.config.decoder_start_token_id]])
        logits = model(tokenizer(prompt, return_tensors="pt").input_ids, decoder_input_ids=start).logits
        return logits[0, 0, tokenizer.convert_tokens_to_ids(labels)].tolist()

    options = ("flood", "a fire in town")
    values = {"context": "the river", "question": "why"}
    yes_no = [plain(YES_NO_PROMPT.text.format(**values, candidate=o), ["yes", "no"]) for o in options]
    letters = plain(LISTING_PROMPT.text.format(**values, options="A. flood B. a fire in town"), ["a", "b"])

    scorer = Seq2SeqScorer(checkpoint, default_settings(model.config, "answerer"))
    each, listed = scorer.score([Request("the river", "why", options, multi) for multi in (True, False)])
    assert each.logits == pytest.approx([yes - no for yes, no in yes_no], abs=1e-4)
    assert listed.logits == pytest.approx(letters, abs=1e-4)
