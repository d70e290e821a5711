"""Where each pipeline's time goes on MultiRC, and how near it comes to the machine's peak.

python benchmarks/speed/time_shares.py > results/time-shares.json
"""

import json
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from contenders import MODEL_CARDS
from onnx import TensorProto
from workloads import multirc

from stages import Pipeline, Question, evaluate
from stages.jobs.record import describe_hardware
from stages.scorers.local.cpu import thread_count
from stages.scorers.local.int8.cache import GRAPH_NAME
from stages.scorers.local.int8.graph import Graph
from stages.scorers.local.int8.runner import Int8Model, onnx_runtime, open_session
from stages.scorers.local.prompts import PromptBuilder

# Each with the share of the workload that it takes: every Nth question.
PIPELINES = {
    "multirc-fast": (MODEL_CARDS / "multirc-fast", 1),
    "base": ("base", 2),
    "large": ("large", 4),
}
TIMED = {
    "encoders": (Int8Model, "_encode"),
    "decoder step": (Int8Model, "_decode"),
    "tokenizing": (PromptBuilder, "_tokenize"),
}
OPERATORS = {
    "MatMulIntegerToFloat": "int8 products",
    **dict.fromkeys(["MultiHeadAttention", "MatMul", "GatherElements", "Transpose"], "attention"),
}
PEAK_SIDE = 2048
PEAK_TRIES = 12


def peaks(folder: Path) -> dict[str, float]:
    """Operations a second of one large product on every thread at once; the best of several tries."""
    threads, operations, graph = thread_count(), 2 * PEAK_SIDE**3, Graph(folder)
    integers = np.random.default_rng(0).integers(-64, 64, (PEAK_SIDE, PEAK_SIDE), np.int8)
    one = np.array(1, np.float32)
    tokens = graph.input("tokens", rank=2, kind=TensorProto.UINT8)
    product = graph.op("MatMulIntegerToFloat", tokens, integers, one, one, np.array(128, np.uint8))
    graph.save(product)
    session = open_session(folder / GRAPH_NAME, threads=1)
    feeds, floats = [{tokens: integers.view(np.uint8)}] * threads, torch.rand(PEAK_SIDE, PEAK_SIDE)
    with ThreadPoolExecutor(threads) as pool:
        int8 = _shortest(lambda: list(pool.map(session.run, [None] * threads, feeds)))
    return {"int8": threads * operations / int8, "float32": operations / _shortest(lambda: floats @ floats)}


def measure(model: str | Path, questions: list[Question]) -> dict[str, Any]:
    qa = Pipeline.from_pretrained(model, device="cpu", backend="int8")
    list(qa.predict(questions[:2]))
    with _stopwatches() as seconds:
        started = time.perf_counter()
        results = list(qa.predict([question.without_labels() for question in questions], trace=True))
        total = time.perf_counter() - started
    costs = evaluate(questions, results)["stages"]
    # Profiling slows the graphs down, so a second, short run only divides up the time of the first.
    in_encoders = seconds.pop("encoders")
    parts = {name: share * in_encoders for name, share in _operator_shares(model, questions[::4]).items()}
    parts |= seconds
    operations = sum(
        cost["tokens"] * _operations_per_token(getattr(qa, role)) for role, cost in costs.items()
    )
    return {
        "questions": len(questions),
        "seconds": total,
        "tokens": {role: cost["tokens"] for role, cost in costs.items()},
        "share_by_stage": {role: cost["seconds"] / total for role, cost in costs.items()},
        "share_by_work": {name: part / total for name, part in parts.items()}
        | {"the rest": 1 - sum(parts.values()) / total},
        "operations_per_second": operations / total,
    }


def _operations_per_token(stage: Any) -> int:
    """Those of the encoder's int8 layers; a classifier's last one skips all but its first projections."""
    model = stage.scorer.checkpoint.model
    if model.config.model_type == "t5":
        parts = list(model.encoder.block)
    else:
        *parts, last = model.base_model.encoder.layer
        parts.append(last.attention.self)
    layers = (layer for part in parts for layer in part.modules() if isinstance(layer, torch.nn.Linear))
    return 2 * sum(layer.weight.numel() for layer in layers)


def _operator_shares(model: str | Path, questions: list[Question]) -> dict[str, float]:
    runtime, spent = onnx_runtime(), Counter[str]()
    plain_session, sessions = runtime.InferenceSession, []
    with tempfile.TemporaryDirectory() as folder:

        def profiled(graph: Path, options: Any, providers: list[str]) -> Any:
            options.enable_profiling = True
            options.profile_file_prefix = str(Path(folder, str(len(sessions))))
            sessions.append((plain_session(graph, options, providers), options.intra_op_num_threads))
            return sessions[-1][0]

        with patch.object(runtime, "InferenceSession", profiled):
            list(Pipeline.from_pretrained(model, device="cpu", backend="int8").predict(questions))
        for session, threads in sessions:
            is_decoder = any(own.name == "states" for own in session.get_inputs())
            for event in json.loads(Path(session.end_profiling()).read_text()):
                if event["cat"] == "Node" and not is_decoder:
                    kind = OPERATORS.get(event["args"]["op_name"], "quantising, norms and activations")
                    spent[kind] += event["dur"] * threads
    return {kind: time_spent / spent.total() for kind, time_spent in spent.most_common()}


@contextmanager
def _stopwatches() -> Iterator[dict[str, float]]:
    seconds = dict.fromkeys(TIMED, 0.0)

    def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            started = time.perf_counter()
            value = function(*args, **kwargs)
            seconds[name] += time.perf_counter() - started
            return value

        return call

    with ExitStack() as patches:
        for name, (owner, attribute) in TIMED.items():
            patches.enter_context(patch.object(owner, attribute, timed(name, getattr(owner, attribute))))
        yield seconds


def _shortest(work: Callable[[], object]) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(PEAK_TRIES))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        record: dict[str, Any] = {
            "hardware": describe_hardware("cpu", processes=1),
            "peak": peaks(Path(folder)),
        }
    for name, (model, every) in PIPELINES.items():
        own = record[name] = measure(model, multirc().thinned(every).questions)
        own["share_of_int8_peak"] = own["operations_per_second"] / record["peak"]["int8"]
    print(
        json.dumps(json.loads(json.dumps(record), parse_float=lambda text: round(float(text), 4)), indent=1)
    )


if __name__ == "__main__":
    main()
