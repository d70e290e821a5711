"""The pipelines that the operator offers. They are loaded at the start, and no request can add one."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from huggingface_hub.utils import are_progress_bars_disabled, enable_progress_bars
from transformers.utils import logging

from stages.errors import InputError
from stages.pipeline import Pipeline


class Offer:
    def __init__(self, pipelines: Mapping[str, Pipeline]) -> None:
        self._pipelines = dict(pipelines)
        self.names = list(pipelines)
        self.default = self.names[0]

    @classmethod
    def load(cls, models: Sequence[str], device: str | None = None, backend: str | None = None) -> "Offer":
        # One switch turns off the bars for loading weights, and those for a download of minutes with them.
        show_downloads = not are_progress_bars_disabled()
        logging.disable_progress_bar()
        if show_downloads:
            enable_progress_bars()
        pipelines: dict[str, Pipeline] = {}
        for model in dict.fromkeys(models):
            # Visitors see a folder's name, not where it lies.
            folder = Path(model).expanduser()
            name = folder.resolve().name if folder.is_dir() else model
            name = f"{name} ({len(pipelines) + 1})" if name in pipelines else name
            pipelines[name] = Pipeline.from_pretrained(model, device=device, backend=backend)
        return cls(pipelines)

    def __getitem__(self, name: str) -> Pipeline:
        if name not in self.names:
            raise InputError(f"that pipeline is not on offer; choose from {', '.join(self.names)}")
        return self._pipelines[name]
