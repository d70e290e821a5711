import json
import os
import shutil
import subprocess
import sys

import pytest
import torch
from huggingface_hub import constants
from tiny_models import NLI_LABELS, tiny_checkpoint, tiny_scorer, with_settings

from stages import InputError, Pipeline
from stages.cli import main
from stages.scorers.local.deferred import DeferredCheckpoint
from stages.scorers.local.embedder import LocalEmbedder
from stages.scorers.local.int8.cache import GRAPH_NAME, WEIGHTS_NAME, cached_graph
from stages.scorers.local.weights import save_checkpoint
from stages.scorers.protocol import Request

REQUESTS = [
    Request("a flood closed the mill " * 9, "why did the mill close", ("a flood", "fire", "the baker"), True),
    Request("the baker was in town", "who", ("the baker", "winter in the town"), False),
    Request("", "what", ("bread",), True),
]
QUESTION = ("Why did the mill close?", ["a flood", "a fire", "winter"], "A flood closed it. It was spring.")
WIDE = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "initializer_range": 0.15}
MODELS = {
    "t5": ("T5ForConditionalGeneration", {"d_model": 64, "d_ff": 128}),
    "bert": ("BertForSequenceClassification", {"id2label": NLI_LABELS, **WIDE}),
    "bert-choice": ("BertForMultipleChoice", WIDE),
    "deberta": ("DebertaV2ForSequenceClassification", {"id2label": NLI_LABELS, **WIDE}),
    "deberta-choice": ("DebertaV2ForMultipleChoice", WIDE),
}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets"


def logits(scorer, requests=REQUESTS):
    return torch.tensor([logit for scored in scorer.score(requests) for logit in scored.logits])


@pytest.mark.parametrize("backend", ["int8", "bfloat16"])
@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_reduced_precision_stays_near_float32(model, shared, backend):
    name, config = MODELS[model]
    exact = with_settings(tiny_scorer(name, **config), shared_context=shared)
    reduced = with_settings(exact, backend=backend)
    error = (logits(reduced) - logits(exact)).abs().max()
    assert reduced.backend == backend
    assert 0 < error < 0.25 * logits(exact).std()


@pytest.mark.parametrize("model", MODELS)
def test_an_int8_score_does_not_depend_on_its_batch(model):
    name, config = MODELS[model]
    scorer = with_settings(tiny_scorer(name, **config), backend="int8")
    alone = torch.cat([logits(scorer, [request]) for request in REQUESTS])
    assert logits(scorer).tolist() == pytest.approx(alone.tolist(), abs=1e-4)


@pytest.mark.parametrize("model", ["t5", "deberta"])
def test_an_int8_score_does_not_depend_on_the_threads(model, monkeypatch):
    name, config = MODELS[model]
    scorer = with_settings(tiny_scorer(name, **config), backend="int8")
    alone = logits(scorer).tolist()
    for threads in (2, 3, 16):
        monkeypatch.setattr(torch, "get_num_threads", lambda threads=threads: threads)
        assert logits(scorer).tolist() == pytest.approx(alone, abs=1e-4)


def test_a_model_without_an_int8_graph_stays_in_float32():
    exact = tiny_scorer("T5ForConditionalGeneration", feed_forward_proj="relu")
    asked = with_settings(exact, backend="int8")
    assert (asked.backend, logits(asked).tolist()) == ("torch", logits(exact).tolist())


@pytest.mark.parametrize(("in_hardware", "expected"), [(True, "bfloat16"), (False, "torch")])
def test_auto_takes_int8_or_else_what_the_hardware_has(in_hardware, expected, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: in_hardware)
    bert, roberta = (tiny_scorer(f"{family}ForMultipleChoice") for family in ("Bert", "Roberta"))
    assert [with_settings(scorer, backend="auto").backend for scorer in (bert, roberta)] == ["int8", expected]


def write_graph(folder):
    (folder / GRAPH_NAME).write_bytes(b"graph")
    (folder / WEIGHTS_NAME).write_bytes(b"weights")


def test_a_model_is_converted_once_and_again_if_a_file_is_damaged():
    conversions = []

    def weights():
        graph = cached_graph("model", lambda folder: conversions.append(write_graph(folder)))
        return graph.with_name(WEIGHTS_NAME)

    weights().touch()  # as a copy of the cache does
    assert (weights().read_bytes(), len(conversions)) == (b"weights", 1)
    for damaged in (b"", b"weight", b"Weights"):
        weights().write_bytes(damaged)
        assert weights().read_bytes() == b"weights"
    weights().unlink()
    assert (weights().read_bytes(), len(conversions)) == (b"weights", 5)


def test_an_untouched_conversion_is_not_read_to_be_checked(monkeypatch):
    first = cached_graph("model", write_graph)
    monkeypatch.setattr("stages.scorers.local.int8.cache._checksum", None)
    assert cached_graph("model", None) == first


def test_work_goes_on_where_the_cache_cannot_be_written(cache):
    cache.write_text("a file in the folder's place")
    assert cached_graph("model", write_graph).read_bytes() == b"graph"


def test_the_int8_decoder_stays_near_the_exact_one():
    name, config = MODELS["t5"]
    exact = with_settings(tiny_scorer(name, **config), backend="int8")
    error = (logits(with_settings(exact, int8_decoder=True)) - logits(exact)).abs().max()
    assert 0 < error < 0.25 * logits(exact).std()


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-5), (True, 0.02)])
def test_an_embedders_graph_gives_the_vectors_of_torch(int8, tolerance):
    checkpoint, texts = tiny_checkpoint("BertModel", **WIDE), ["the mill", "a fire", "", "the town " * 200]
    exact, graph = LocalEmbedder(checkpoint), LocalEmbedder(checkpoint, "int8", int8)
    assert graph.embed(texts) == pytest.approx(exact.embed(texts), abs=tolerance)
    assert (graph.fingerprint == exact.fingerprint) != int8


def test_a_converted_pipeline_answers_from_a_book_without_any_slow_import(tiny_pipeline_dir, cache, tmp_path):
    (book := tmp_path / "book.md").write_text(" ".join(f"The mill had {n} wheels." for n in range(60)))
    (quiz := tmp_path / "quiz.jsonl").write_text(
        json.dumps({"question": QUESTION[0], "options": QUESTION[1]})
    )
    command = ["answer", f"{quiz}", f"--context={book}", f"--model={tiny_pipeline_dir}", "--backend=int8"]
    command += ["--device=cpu"]
    assert main([*command, f"--output={tmp_path}/first.jsonl"]) == 0
    script = (
        "import sys; from stages.cli import main; assert main(sys.argv[1:]) == 0; "
        "assert not {'torch', 'transformers', 'onnx', 'scipy', 'sklearn', 'nupunkt'} & set(sys.modules)"
    )
    again = [sys.executable, "-c", script, *command, f"--output={tmp_path}/again.jsonl"]
    subprocess.run(again, env=os.environ | {"HF_ASSETS_CACHE": str(cache)}, check=True)
    assert (tmp_path / "again.jsonl").read_text() == (tmp_path / "first.jsonl").read_text()


def test_a_remembered_model_tokenizes_as_it_did_when_loaded(tiny_pipeline_dir):
    first, again = (Pipeline.from_pretrained(tiny_pipeline_dir, backend="int8") for _ in range(2))
    assert isinstance(again.eliminator.scorer.checkpoint, DeferredCheckpoint)
    odd = [Request("The [SEP] mill’s wheel. " * 200, "Why [CLS]?", ("é", ""), True)]
    for role in ("filter", "eliminator", "answerer"):
        before, after = (getattr(qa, role).scorer.score(REQUESTS + odd) for qa in (first, again))
        assert (after, [own.tokens for own in after]) == (before, [own.tokens for own in before])
    assert again.fingerprint == first.fingerprint


def test_a_model_that_changed_on_disk_is_never_taken_for_the_remembered_one(tiny_pipeline_dir, tmp_path):
    folder = shutil.copytree(tiny_pipeline_dir, tmp_path / "pipeline")
    _, remembered = (Pipeline.from_pretrained(folder, backend="int8") for _ in range(2))
    (folder / "answerer/notes.txt").write_text("No part of the model.")
    Pipeline.from_pretrained(folder, backend="int8").save_pretrained(folder / "answerer/copy")
    save_checkpoint(tiny_checkpoint("T5ForConditionalGeneration", seed=9), folder / "answerer")
    assert Pipeline.from_pretrained(folder, backend="int8").fingerprint != remembered.fingerprint
    with pytest.raises(InputError, match="has changed or gone"):
        remembered.save_pretrained(tmp_path / "copy")


def test_two_models_never_share_a_conversion():
    first, second = (
        with_settings(tiny_scorer("BertForMultipleChoice", seed=seed), backend="int8") for seed in (0, 1)
    )
    logits(first)
    exact = logits(with_settings(second, backend="torch"))
    assert (logits(second) - exact).abs().max() < (logits(first) - exact).abs().max() / 4


def test_a_saved_pipeline_keeps_its_backend_and_its_float32_weights(tiny_pipeline_dir, tmp_path):
    exact, fast = (Pipeline.from_pretrained(tiny_pipeline_dir, backend=name) for name in (None, "int8"))
    assert (set(exact.backends.values()), set(fast.backends.values())) == ({"torch"}, {"int8"})
    assert exact.fingerprint != fast.fingerprint
    answer = fast(*QUESTION)
    fast.save_pretrained(tmp_path / "saved")
    assert Pipeline.from_pretrained(tmp_path / "saved")(*QUESTION) == answer
    back = Pipeline.from_pretrained(tmp_path / "saved", backend="torch")
    assert (back.fingerprint, back(*QUESTION)) == (exact.fingerprint, exact(*QUESTION))


def test_an_unknown_backend_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="no backend 'onnx'; name one of auto, torch, bfloat16, int8"):
        Pipeline.from_pretrained("base", backend="onnx")


def test_a_run_is_not_resumed_on_another_backend(tiny_pipeline_dir, tmp_path, capsys):
    output = tmp_path / "answers.jsonl"
    command = ["answer", "--example", "--model", str(tiny_pipeline_dir), "--output", str(output), "--resume"]
    assert main([*command, "--backend", "int8", "--limit", "1"]) == 0
    record = json.loads(output.with_name("answers.jsonl.job").read_text())
    assert record["run"]["backends"]["answerer"] == "int8"
    assert main(command) == 2
    assert "the model has changed" in capsys.readouterr().err


def test_the_runtime_is_imported_with_its_telemetry_off(tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    script = (
        "import os, sys; from stages.scorers.local.int8 import runner as int8; "
        "assert 'onnxruntime' not in sys.modules; "
        "int8.onnx_runtime(); print(os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "1"
