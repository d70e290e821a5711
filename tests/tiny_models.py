"""Tiny real models with random weights, built without a download."""

import string

import torch
import transformers

from stages import Pipeline
from stages.chain.answerer import Answerer
from stages.chain.context_filter import ContextFilter
from stages.chain.eliminator import Eliminator
from stages.chain.retrieval import Retriever
from stages.chain.rules import AnswererRule, EliminatorRule, FilterRule, StageSettings
from stages.scorers.local.catalogue import SCORERS, default_settings
from stages.scorers.local.checkpoint import Checkpoint
from stages.scorers.local.embedder import LocalEmbedder

WORDS = """the a of and in to was is it why what who did mill close closed flood fire river town water wheel
bread baker spring winter filler sentence number yes no question response options answer does correctly"""
NLI_LABELS = {0: "contradiction", 1: "entailment", 2: "neutral"}
DEBERTA_V3 = {
    "relative_attention": True,
    "position_buckets": 256,
    "position_biased_input": False,
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
    "norm_rel_ebd": "layer_norm",
}


def tiny_tokenizer():
    """Knows a few words, and spells out all others."""
    characters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split(), *characters, *string.punctuation]
    tokens += [f"##{character}" for character in characters]
    return transformers.BertTokenizer(vocab={token: i for i, token in enumerate(dict.fromkeys(tokens))})


def tiny_checkpoint(class_name, seed=0, **config):
    """`class_name` is a BERT, DeBERTa or T5 class, such as BertForMultipleChoice."""
    tokenizer = tiny_tokenizer()
    model_class = getattr(transformers, class_name)
    if class_name.startswith("T5"):
        sizes = {"d_model": 16, "d_kv": 4, "d_ff": 32, "num_layers": 2, "num_heads": 2}
        sizes |= {"decoder_start_token_id": 0, "feed_forward_proj": "gated-gelu"}
    else:
        sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
        sizes |= {"initializer_range": 0.4}  # wide enough that different inputs get different scores
    if class_name.startswith("DebertaV2"):
        sizes |= DEBERTA_V3 | {"pooler_hidden_size": (sizes | config)["hidden_size"]}
    torch.manual_seed(seed)
    settings = model_class.config_class(
        vocab_size=len(tokenizer), architectures=[class_name], **sizes | config
    )
    return Checkpoint(model_class(settings).eval(), tokenizer)


def tiny_scorer(class_name, role="answerer", seed=0, **config):
    checkpoint = tiny_checkpoint(class_name, seed, **config)
    settings = default_settings(checkpoint.model.config, role)
    return SCORERS[settings.kind](checkpoint, settings)


def with_settings(scorer, **changes):
    return type(scorer)(scorer.checkpoint, scorer.settings.model_copy(update=changes))


def for_both_kinds(rule):
    return StageSettings(select_all=rule, select_one=rule)


def tiny_pipeline():
    """A hybrid retriever and a reranker, an NLI eliminator, and a prompted answerer."""
    filter_rule = FilterRule(token_budget=200, max_facts=5, lexical_weight=50, retrieval_weight=50)
    return Pipeline(
        filter=ContextFilter(
            tiny_scorer("BertForSequenceClassification", "filter", num_labels=1),
            for_both_kinds(filter_rule),
            Retriever(embedder=LocalEmbedder(tiny_checkpoint("BertModel", seed=1))),
        ),
        eliminator=Eliminator(
            tiny_scorer("BertForSequenceClassification", seed=2, id2label=NLI_LABELS),
            for_both_kinds(EliminatorRule(drop=1, min_options=2)),
        ),
        answerer=Answerer(tiny_scorer("T5ForConditionalGeneration", seed=3), for_both_kinds(AnswererRule())),
    )
