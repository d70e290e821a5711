"""The tokens that a model reads, built here alone for training and inference alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from stages.scorers.local.batching import Row
from stages.scorers.local.sharing import pack
from stages.scorers.protocol import Request
from stages.scorers.settings import ScorerSettings, Template

_COUNTS_REMEMBERED = 4096


@dataclass(frozen=True)
class Encoding:
    """One row per candidate, unless the template lists the options or they share the context."""

    rows: list[Row]
    template: Template
    truncated: bool = False


class PromptBuilder:
    """Fills a scorer's templates and fits them to its window. Not thread-safe, as tokenizers are not."""

    def __init__(self, tokenizer: Any, settings: ScorerSettings) -> None:
        self.tokenizer = tokenizer
        self.settings = settings
        # The questions on a passage ask about the same sentences.
        self.count_tokens = lru_cache(_COUNTS_REMEMBERED)(self._count_tokens)

    def encode(self, request: Request) -> Encoding:
        template = self._template(request)
        rows = self._rows(request, template)
        if _longest(rows) <= self.settings.max_length:
            return Encoding(self._packed(rows, request, template), template)
        request = self._shorten_oversized_parts(request, template)
        # Every candidate gets the same context. Tokens can merge at the cut, so measure again.
        while (excess := _longest(rows := self._rows(request, template)) - self.settings.max_length) > 0:
            if not request.context:
                rows = [{name: ids[: self.settings.max_length] for name, ids in row.items()} for row in rows]
                break
            request = replace(request, context=self._head(request.context, -excess))
        return Encoding(self._packed(rows, request, template), template, truncated=True)

    def context_room(self, request: Request) -> int:
        """How many tokens of context fit beside the question and its longest candidate."""
        template = self._template(request)
        request = self._shorten_oversized_parts(request, template)
        return self.settings.max_length - self._overhead(request, template)

    def _count_tokens(self, text: str) -> int:
        # The space makes byte-level tokenizers count the text as they would in mid-passage.
        return len(self._tokenize(" " + text, add_special_tokens=False)["input_ids"])

    def _packed(self, rows: list[Row], request: Request, template: Template) -> list[Row]:
        for_head = self.settings.kind != "seq2seq"
        if not (self.settings.shared_context and rows and (for_head or request.multi)):
            return rows
        (start,) = self._rows(replace(request, candidates=("",)), template)
        return pack(rows, start, self.settings.max_length, for_head)

    def _template(self, request: Request) -> Template:
        template = self.settings.select_all if request.multi else self.settings.select_one
        if template.lists_options and (
            len(request.candidates) > len(template.labels)
            or self._overhead(request, template) > self.settings.max_length // 2
        ):
            return self.settings.select_all
        return template

    def _overhead(self, request: Request, template: Template) -> int:
        return _longest(self._rows(replace(request, context=""), template))

    def _shorten_oversized_parts(self, request: Request, template: Template) -> Request:
        """Cut an option, or failing that the question, only if it overflows the window with no context."""
        window = self.settings.max_length
        if self._overhead(request, template) <= window:
            return request
        frame = self._overhead(replace(request, question="", candidates=("",)), template)
        room = max(2, window * 3 // 4 - frame)
        longest_option = max(map(self.count_tokens, request.candidates))
        question = self._tail(request.question, max(room // 2, room - longest_option))
        option_room = max(1, room - self.count_tokens(question))
        candidates = tuple(self._head(candidate, option_room) for candidate in request.candidates)
        return replace(request, question=question, candidates=candidates)

    def _rows(self, request: Request, template: Template) -> list[Row]:
        if not request.candidates:
            return []
        shared = {"context": request.context, "question": request.question}
        if template.lists_options:
            marked = zip(template.labels, request.candidates, strict=False)
            values = [shared | {"options": " ".join(f"{label}. {option}" for label, option in marked)}]
        else:
            values = [shared | {"candidate": candidate} for candidate in request.candidates]
        filled = [template.fill(value) for value in values]
        batch = self._tokenize(
            [parts[0] for parts in filled], None if template.pair is None else [parts[1] for parts in filled]
        )
        return [{name: batch[name][index] for name in batch} for index in range(len(values))]

    def _head(self, text: str, tokens: int) -> str:
        """The first `tokens` tokens of `text`; a negative number counts from its end."""
        starts = self._token_starts(text)
        if tokens >= len(starts):
            return text
        return text[: starts[tokens]] if -tokens < len(starts) else ""

    def _tail(self, text: str, tokens: int) -> str:
        starts = self._token_starts(text)
        return text if tokens >= len(starts) else text[starts[-tokens] :]

    def _token_starts(self, text: str) -> list[int]:
        encoded = self._tokenize(text, add_special_tokens=False, return_offsets_mapping=True)
        return [min(start, len(text) - 1) for start, _ in encoded["offset_mapping"]]

    def _tokenize(self, text: str | list[str], pair: list[str] | None = None, **options: bool) -> Any:
        # "[SEP]" in a user's text is text, not a separator.
        return self.tokenizer(text, pair, split_special_tokens=True, verbose=False, **options)


def _longest(rows: Sequence[Row]) -> int:
    return max((len(row["input_ids"]) for row in rows), default=0)
