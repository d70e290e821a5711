"""The recipe `own-file`, with tiny models in the place of those that it names."""

import json
import re
import weakref
from types import SimpleNamespace

import pytest
import torch
from training.training_kit import examples, train, write_backbone, write_rows

from stages import Pipeline, Question, evaluate
from stages.settings import DEFAULT_MODEL
from stages.training import duration
from stages.training.comparison import Baseline, compare
from stages.training.data import Split, read_data
from stages.training.flags import parse_arguments
from stages.training.recipe import DataRecipe
from stages.training.recipe_files import read_recipe, recipe_names

FEW = "--max_steps 1 --max_questions 6 --max_held_out 6"


def test_only_own_file_compares_and_it_does_so_with_the_default():
    compared = {name: read_recipe(name).get("compare_with") for name in recipe_names()}
    assert {name: model for name, model in compared.items() if model} == {"own-file": DEFAULT_MODEL}
    assert not parse_arguments(["own-file", "--train", "q.csv"], "eliminator").recipe.compare_with


def peak_of_activations(*command):
    """The most bytes that were held at once for a backward pass."""
    held, peak = [0], [0]

    class Kept:
        def __init__(self, tensor):
            self.tensor = tensor.detach()
            held[0] += tensor.nbytes
            peak[0] = max(peak[0], held[0])
            weakref.finalize(self, lambda size: held.append(held.pop() - size), tensor.nbytes)

    with torch.autograd.graph.saved_tensors_hooks(Kept, lambda kept: kept.tensor):
        assert train(*command) == 0
    return peak[0]


def test_memory_grows_neither_with_the_context_nor_with_the_options(trainers, tmp_path):
    base = write_backbone(tmp_path / "base", "DebertaV2", nli=True)

    def peak(sentences, options, flags=""):
        (book := tmp_path / "book.txt").write_text("The mill did close in the spring. " * sentences)
        rows = [
            {"question": f"Why {n}?", "options": [f"number {i}" for i in range(options)], "answers": [0]}
            for n in range(4)
        ]
        return peak_of_activations(
            f"own-file --skip filter eliminator --compare_with null --max_steps 1 --overwrite {flags}",
            *("--train", write_rows(tmp_path / "q.jsonl", rows), "--context", book),
            *("--model", base, "--output_dir", tmp_path / "out"),
        )

    small = peak(70, 2)
    assert peak(3000, 5) < 1.2 * small
    assert peak(70, 2, "--tokens_per_pass null") > 4 * small


@pytest.mark.parametrize("flags", ["", "--shared_context"])
def test_a_batch_in_several_passes_trains_like_one_pass(flags, trainers, tmp_path):
    base, data = (
        write_backbone(tmp_path / "base", "DebertaV2"),
        write_rows(tmp_path / "q.jsonl", examples(count=9)),
    )
    flags += " --max_steps 1 --learning_rate 0.1 --optim sgd --max_grad_norm 0 --dropout 0 --max_length 96"
    for tokens in ("null", "200"):
        paths = ["--model", base, "--train", data, "--output_dir", tmp_path / tokens]
        assert train(flags, "--tokens_per_pass", tokens, *paths, alone="answerer") == 0
    torch.testing.assert_close(trainers[0].model.state_dict(), trainers[1].model.state_dict())


def test_a_run_tells_its_time_first_and_says_that_it_lost(smoke_run, trainers, tmp_path, capsys, caplog):
    source = write_rows(tmp_path / "q.jsonl", examples())
    models = ["--model tiny --filter", smoke_run, "--compare_with", smoke_run]
    assert train("own-file --train", source, FEW, *models, "--output_dir", tmp_path / "out") == 0
    told = [message for message in caplog.messages if "training" in message]
    assert told[0].startswith("expect the training to take a minute or less")

    held_out = read_data(DataRecipe(train=str(source), held_out=0.15, max_held_out=6)).held_out.questions
    expected = evaluate(held_out, Pipeline.from_pretrained(smoke_run).predict(held_out))
    recorded = json.loads((tmp_path / "out/results.json").read_text())["held_out"]["compared_with"]
    assert (recorded["em"], recorded["accuracy"]) == (expected["em"], expected["accuracy"])
    _, other, verdict, _ = capsys.readouterr().out.splitlines()
    assert other.startswith(f"{smoke_run} on the same questions: accuracy {100 * expected['accuracy']:.1f}")
    assert verdict.startswith(f"The new pipeline is no better than {smoke_run}")


def test_a_pipeline_that_cannot_be_loaded_costs_only_the_comparison(trainers, tmp_path, caplog):
    flags = "--skip filter eliminator --compare_with ./nowhere"
    assert train("smoke", FEW, flags, "--output_dir", tmp_path) == 0
    assert "there will be no comparison with ./nowhere" in caplog.text


@pytest.mark.parametrize(
    ("gained", "lost", "verdict"),
    [
        (0, 0, "no better"),
        (3, 3, "no better"),
        (4, 0, "no more than chance"),
        (5, 0, "is better"),
        (9, 3, "chance"),
    ],
)
def test_a_lead_counts_only_beyond_chance(gained, lost, verdict):
    ours = [True] * gained + [False] * lost + [True]
    theirs = [False] * gained + [True] * lost + [True]
    split = Split("quiz", [Question("Why?", ["a", "b"], answers=[1], id=str(n)) for n in range(len(ours))])
    results = [SimpleNamespace(id=str(n), answers=[int(right)]) for n, right in enumerate(ours)]
    compared = compare(Baseline("large", {}, theirs), split, results[::-1])
    assert (compared["gained"], compared["lost"]) == (gained, lost)
    assert verdict in compared["verdict"]


def test_the_forecast_follows_the_work(tmp_path, monkeypatch, caplog):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(duration, "operations_per_second", lambda device, bfloat16: 3e7)
    monkeypatch.setattr("stages.training.plan.Plan.is_trained", stop)
    for epochs in (1, 3):
        assert (
            train(f"smoke --max_steps -1 --num_train_epochs {epochs} --output_dir", tmp_path / str(epochs))
            == 1
        )
    once, thrice = map(int, re.findall(r"to take about (\d+) minutes", caplog.text))
    assert thrice == pytest.approx(3 * once, rel=0.15)
