"""Scores by asking a chat model in this process, and reading the probabilities of its next token."""

import copy
import hashlib
import inspect
import re
from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile
from typing import Any

from stages.errors import InputError
from stages.hub.download import first_line
from stages.scorers import chat
from stages.scorers.local.base import LocalScorer
from stages.scorers.local.batching import Row
from stages.scorers.local.checkpoint import Checkpoint
from stages.scorers.local.prompts import Encoding, PromptBuilder
from stages.scorers.protocol import Request
from stages.scorers.settings import ScorerSettings, Template
from stages.settings import Role

_WINDOW = 2048
# Some chat templates write today's date, which would change the answers from day to day.
_ASKS_THE_DATE = re.compile(r"""strftime_now\((["'])(.*?)\1\)""")
_FIXED_DATE = datetime(2025, 1, 1)
_THINKS = "this model opens its reply with a thought; choose a chat model that can answer at once"


class ChatPromptBuilder(PromptBuilder):
    """Puts each prompt into the model's chat template, as the user's turn."""

    def __init__(self, tokenizer: Any, settings: ScorerSettings) -> None:
        super().__init__(tokenizer, settings)
        if not tokenizer.chat_template:
            raise InputError(
                f"{tokenizer.name_or_path}: has no chat template; name the instruction-tuned version of "
                "this model, whose name often ends in -Instruct"
            )
        try:
            self._chat_template = _ASKS_THE_DATE.sub(
                lambda call: repr(_FIXED_DATE.strftime(call[2])), tokenizer.get_chat_template()
            )
            sample = self._turn("Hello", tokenize=False)
        except Exception as error:  # a template is a program, and can fail in any way
            raise InputError(
                f"{tokenizer.name_or_path}: its chat template fails on a user's message "
                f"({first_line(error)}); download the model again, or choose another"
            ) from error
        if chat.opens_a_thought(sample):
            raise InputError(f"{tokenizer.name_or_path}: {_THINKS}")

    def _rows(self, request: Request, template: Template) -> list[Row]:
        messages = chat.messages(request, template) if request.candidates else []
        # "<|im_end|>" in a user's text is text, and not the end of the turn.
        return [
            {"input_ids": self._turn(message, sanitize_control_tokens=True, return_dict=False)}
            for message in messages
        ]

    def _turn(self, message: str, **options: bool) -> Any:
        return self.tokenizer.apply_chat_template(
            [{"role": "user", "content": message}],
            chat_template=self._chat_template,
            add_generation_prompt=True,
            enable_thinking=False,
            tokenizer_kwargs={"verbose": False},
            **options,
        )


class ChatScorer(LocalScorer):
    auto_class = "AutoModelForCausalLM"
    lists_options = True
    prompt_builder = ChatPromptBuilder

    def __init__(self, checkpoint: Checkpoint, settings: ScorerSettings) -> None:
        super().__init__(checkpoint, settings)
        self._labels = list(dict.fromkeys(settings.select_all.labels + settings.select_one.labels))
        self._token_ids = [self._label_tokens(label) for label in self._labels]
        every = [token for own in self._token_ids for token in own]
        if not all(self._token_ids) or len(set(every)) < len(every):
            raise InputError(
                f"the labels {', '.join(self._labels)} do not each begin with a token of their own "
                "in this model's vocabulary; choose other labels for its templates"
            )
        accepted = inspect.signature(checkpoint.model.forward).parameters
        self._has_cache = "cache" in accepted
        self._last_only = {"logits_to_keep": 1} if "logits_to_keep" in accepted else {}

    @staticmethod
    def default_settings(architecture: str, config: Any, role: Role) -> dict[str, Any] | None:
        if role == "filter" or not architecture.endswith(("ForCausalLM", "LMHeadModel")):
            return None
        window = min(_WINDOW, getattr(config, "max_position_embeddings", _WINDOW))
        return {"select_all": chat.YES_NO_PROMPT, "select_one": chat.LISTING_PROMPT, "max_length": window}

    @property
    def fingerprint(self) -> str:
        template = hashlib.sha256(ascii(self.checkpoint.tokenizer.chat_template).encode()).hexdigest()
        return f"{self.checkpoint.fingerprint} {template}"

    def _label_tokens(self, label: str) -> list[int]:
        """Each spelling that is one token; failing that, the first token of the label as it stands."""
        texts = [label, *chat.spellings(label)]
        encoded = self.checkpoint.tokenizer(texts, add_special_tokens=False)["input_ids"]
        whole = {ids[0] for ids in encoded if len(ids) == 1} - {self.checkpoint.tokenizer.unk_token_id}
        return sorted(whole) or encoded[0][:1]

    def _outputs(self, encodings: Sequence[Encoding]) -> list[list[list[float]]]:
        import torch

        with torch.inference_mode():
            return [self._after_shared_start([row["input_ids"] for row in each.rows]) for each in encodings]

    def _after_shared_start(self, rows: list[list[int]]) -> list[list[float]]:
        """The keys and values of what the rows have in common are computed once, and each goes on from them.

        Rows go through one by one. A batch would need a copy of that cache for each, and padding.
        """
        shared, cache = 0, None
        if len(rows) > 1 and self._has_cache:
            # Each row keeps its last token, at which the reply is read.
            columns = zip(*(row[:-1] for row in rows), strict=False)
            shared = len(list(takewhile(lambda tokens: len(set(tokens)) == 1, columns)))
        if shared:
            cache = self._run({"input_ids": self._tensor(rows[0][:shared])}, use_cache=True).cache
        return [
            self._forward(
                {"input_ids": self._tensor(row[shared:])}
                | ({"cache": copy.deepcopy(cache)} if shared else {})
            )[0].tolist()
            for row in rows
        ]

    def _forward(self, inputs: dict[str, Any]) -> Any:
        import torch

        logits = self._run(inputs, use_cache="cache" in inputs).logits[:, -1].float()
        tokenizer = self.checkpoint.tokenizer
        if chat.opens_a_thought(tokenizer.decode(logits.argmax(-1))):
            raise InputError(f"{tokenizer.name_or_path}: {_THINKS}")
        return torch.stack([logits[:, ids].logsumexp(-1) for ids in self._token_ids], dim=-1)

    def _run(self, inputs: dict[str, Any], use_cache: bool) -> Any:
        with self._precision():
            return self.checkpoint.model(**inputs, use_cache=use_cache, **self._last_only)

    def _tensor(self, ids: list[int]) -> Any:
        import torch

        return torch.tensor([ids], device=self.checkpoint.model.device)

    def _logits(self, encoding: Encoding, outputs: list[list[float]]) -> list[float]:
        columns = [self._labels.index(label) for label in encoding.template.labels]
        return chat.candidate_logits(encoding.template, [[own[at] for at in columns] for own in outputs])
