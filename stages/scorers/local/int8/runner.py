"""Runs a model's graphs on ONNX Runtime, and converts the model when one of them is missing."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from stages.errors import notice
from stages.scorers.local.batching import Row, batches_by_length
from stages.scorers.local.cpu import thread_count
from stages.scorers.local.int8.cache import cached_graph
from stages.scorers.local.sharing import OWNER, first_tokens, score_count, sight
from stages.scorers.settings import INT8_VERSION

Part = Literal["classifier", "embedder", "encoder", "decoder"]

_UNSEEN = np.float32(-1e9)
# Short rows of one length go through together, for as long as their states fit a core's cache.
_TOKENS_AT_ONCE = 256
_PARAMETERS_WORTH_A_NOTICE = 1e8


class Int8Model:
    """No row is padded in an encoder, so no result depends on its batch.

    `key` names the model in the cache and `name` in messages; `load` gives it, should it need converting.
    """

    def __init__(self, key: str, name: str, load: Callable[[], Any]) -> None:
        self._key, self._name, self._load = key, name, load
        self._sessions: dict[tuple[Part, bool, int], Any] = {}

    def head_logits(self, rows: Sequence[Row]) -> list[np.ndarray]:
        """For each row, the outputs of a classification or multiple-choice head, a line for each score."""
        return self._encode("classifier", True, rows)

    def state_sums(self, rows: Sequence[Row], int8: bool) -> np.ndarray:
        return np.concatenate(self._encode("embedder", int8, rows))

    def label_logits(self, rows: Sequence[Row], labels: list[int], int8_decoder: bool) -> list[np.ndarray]:
        """For each row, the logits that T5 gives the tokens `labels` as its first, a line for each score."""
        logits: dict[int, np.ndarray] = {}
        for batch in batches_by_length([len(row["input_ids"]) for row in rows], compact=False):
            own = [rows[position] for position in batch]
            states = (each[0] for each in self._encode("encoder", True, own))
            read = [seen for row, each in zip(own, states, strict=True) for seen in _by_option(row, each)]
            found = self._decode(read, labels, int8_decoder)
            ends = np.cumsum([score_count(row) for row in own])
            logits.update(zip(batch, np.split(found, ends[:-1]), strict=True))
        return [logits[position] for position in range(len(rows))]

    def _decode(self, states: list[np.ndarray], labels: list[int], int8: bool) -> np.ndarray:
        width = max(map(len, states))
        padded = np.zeros((len(states), width, states[0].shape[1]), np.float32)
        mask = np.full((len(states), 1, width), _UNSEEN)
        for position, own in enumerate(states):
            padded[position, : len(own)], mask[position, :, : len(own)] = own, 0
        feed = {"states": padded, "mask": mask, "labels": np.array(labels, np.int64)}
        return self._session("decoder", int8, thread_count()).run(None, feed)[0]

    def _encode(self, part: Part, int8: bool, rows: Sequence[Row]) -> list[np.ndarray]:
        """A batch to each thread is fastest; the batches that are left over take all threads in turn."""
        batches, threads = list(_equal_lengths(rows)), thread_count()
        left_over = len(batches) % threads if len(batches) % threads <= threads / 2 else 0

        def run(session: Any, batch: list[int]) -> list[np.ndarray]:
            feed = _feed([rows[position] for position in batch], start_sees_all=part == "encoder")
            (output,) = session.run(None, {own.name: feed[own.name] for own in session.get_inputs()})
            return np.split(output, len(batch))

        outputs = [run(self._session(part, int8, threads), batch) for batch in batches[:left_over]]
        if side_by_side := batches[left_over:]:
            with ThreadPoolExecutor(threads) as pool:
                outputs += pool.map(partial(run, self._session(part, int8, 1)), side_by_side)
        by_row = {
            i: own
            for batch, each in zip(batches, outputs, strict=True)
            for i, own in zip(batch, each, strict=True)
        }
        return [by_row[position] for position in range(len(rows))]

    def _session(self, part: Part, int8: bool, threads: int) -> Any:
        if (part, int8, threads) not in self._sessions:
            key = f"{part} {INT8_VERSION if int8 else 'float32'} {self._key}"
            graph = cached_graph(key, partial(self._convert, part, int8))
            self._sessions[part, int8, threads] = open_session(graph, threads)
        return self._sessions[part, int8, threads]

    def _convert(self, part: Part, int8: bool, folder: Path) -> None:
        import torch

        from stages.scorers.local.int8 import bert, t5
        from stages.scorers.local.int8.graph import Graph

        writers = {
            "classifier": bert.write_classifier,
            "embedder": bert.write_embedder,
            "encoder": t5.write_encoder,
            "decoder": t5.write_decoder_step,
        }
        model = self._load()
        if model.num_parameters() > _PARAMETERS_WORTH_A_NOTICE:
            rest = ", and then its decoder" if part == "encoder" else ""
            notice(f"converting the {part} of {self._name}{rest}; later runs skip this", logging.INFO)
        with torch.no_grad():
            writers[part](Graph(folder, int8), model)


def open_session(graph: Path, threads: int) -> Any:
    runtime = onnx_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Rows come in every length, and a plan for the memory of each would be kept.
    options.enable_mem_pattern = False
    # Idle threads would keep the cores from the other stages.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return runtime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def onnx_runtime() -> Any:
    """Left to itself, ONNX Runtime stores a device id and reports its use to its makers."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def _equal_lengths(rows: Sequence[Row]) -> Iterator[list[int]]:
    """Positions in `rows`, longest first, in batches of one length. A packed row goes alone."""
    by_length = defaultdict(list)
    for position, row in enumerate(rows):
        by_length[len(row["input_ids"]), position if OWNER in row else -1].append(position)
    for (length, _), positions in sorted(by_length.items(), reverse=True):
        size = max(1, _TOKENS_AT_ONCE // length)
        yield from (positions[start : start + size] for start in range(0, len(positions), size))


def _feed(rows: Sequence[Row], start_sees_all: bool) -> dict[str, np.ndarray]:
    ids = np.array([row["input_ids"] for row in rows], np.int64)
    types = [row["token_type_ids"] for row in rows] if "token_type_ids" in rows[0] else np.zeros_like(ids)
    length = ids.shape[1]
    positions, mask, read = np.arange(length), np.zeros((length, length), np.float32), np.array([0])
    if OWNER in rows[0]:
        positions, owners = np.array(rows[0]["position_ids"]), np.array(rows[0][OWNER])
        mask[~sight(owners, positions, start_sees_all)] = _UNSEEN
        read = first_tokens(owners, positions).nonzero()[0]
    integers = {"input_ids": ids, "token_type_ids": types, "positions": positions, "read": read}
    return {name: np.asarray(own, np.int64) for name, own in integers.items()} | {"mask": mask[None, None]}


def _by_option(row: Row, states: np.ndarray) -> list[np.ndarray]:
    """What T5's decoder reads for each score of a row: all of it, or one option's own tokens."""
    if OWNER not in row:
        return [states]
    owners = np.array(row[OWNER])
    return [states[owners == option + 1] for option in range(score_count(row))]
