"""Scores by prompting an instruction-tuned encoder-decoder and reading its first output token."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stages.errors import InputError
from stages.scorers.local.base import LocalScorer
from stages.scorers.local.batching import Row
from stages.scorers.local.checkpoint import Checkpoint
from stages.scorers.local.prompts import Encoding
from stages.scorers.settings import ScorerSettings, Template
from stages.settings import Role

YES_NO_PROMPT = Template(
    text='{context} Question: "{question}" Response: "{candidate}" '
    "Does the response correctly answer the question?",
    labels=("yes", "no"),
)
LISTING_PROMPT = Template(
    text="{context} Question: {question} Options: {options} Answer:", labels=tuple("ABCDEF")
)


def label_tokens(tokenizer: Any, settings: ScorerSettings) -> dict[str, int]:
    """The token with which each label of the templates begins."""
    labels = list(dict.fromkeys(settings.select_all.labels + settings.select_one.labels))
    tokens = [ids[0] for ids in tokenizer(labels, add_special_tokens=False)["input_ids"] if ids]
    if len(set(tokens)) < len(labels):
        raise InputError(
            f"the labels {', '.join(labels)} do not each begin with a token of their own "
            "in this model's vocabulary; choose other labels for its templates"
        )
    return dict(zip(labels, tokens, strict=True))


class Seq2SeqScorer(LocalScorer):
    auto_class = "AutoModelForSeq2SeqLM"
    lists_options = True

    def __init__(self, checkpoint: Checkpoint, settings: ScorerSettings) -> None:
        super().__init__(checkpoint, settings)
        tokens = label_tokens(checkpoint.light_tokenizer, settings)
        self._labels, self._token_ids = list(tokens), list(tokens.values())

    @staticmethod
    def default_settings(architecture: str, config: Any, role: Role) -> dict[str, Any] | None:
        if role == "filter" or not architecture.endswith("ForConditionalGeneration"):
            return None
        return {"select_all": YES_NO_PROMPT, "select_one": LISTING_PROMPT}

    def _graph_outputs(self, rows: Sequence[Row]) -> list[np.ndarray]:
        return self.checkpoint.int8.label_logits(rows, self._token_ids, self.settings.int8_decoder)

    def _forward(self, inputs: dict[str, Any]) -> Any:
        from stages.scorers.local import t5_step

        model, input_ids, mask = self.checkpoint.model, inputs["input_ids"], inputs["attention_mask"]
        if model.config.model_type == "t5":
            t5_step.fuse_activations(model)
            with self._precision():
                states, mask = t5_step.encode(model, inputs)
            return t5_step.first_step_logits(model, states.float(), mask, self._token_ids)
        start = input_ids.new_full((len(input_ids), 1), model.config.decoder_start_token_id)
        with self._precision():
            output = model(input_ids=input_ids, attention_mask=mask, decoder_input_ids=start, use_cache=False)
        return output.logits[:, 0, self._token_ids]

    def _logits(self, encoding: Encoding, outputs: list[list[float]]) -> list[float]:
        columns = [self._labels.index(label) for label in encoding.template.labels]
        if encoding.template.lists_options:
            return [output[column] for output in outputs for column in columns]
        right, wrong = columns
        return [output[right] - output[wrong] for output in outputs]
