"""The modules in metrics/, loaded by the real `evaluate` library."""

import doctest
import json
import os
import random
import runpy
import subprocess
import sys
from pathlib import Path

import evaluate
import gradio
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from huggingface_hub import SpaceCard

from stages import read_questions
from stages.cli import main

ROOT = Path(__file__).parents[2]
DATA = os.environ.get("STAGES_DATA_DIR")
BASELINES = ["human-01", "allOnes", "allZeros", "simpleLR", "lucene_world", "lucene_paragraphs"]


def script(name):
    return str(ROOT / "metrics" / name / f"{name}.py")


@pytest.mark.skipif(not DATA, reason="STAGES_DATA_DIR is not set")
@pytest.mark.parametrize("baseline", BASELINES)
def test_module_and_command_equal_the_official_scorer(baseline, capsys):
    folder = Path(DATA) / "multirc/baselines"
    expected = json.loads((folder / "expected.json").read_text())[baseline]
    path = folder / f"{baseline}.json"
    marks = {f"{row['pid']}=={row['qid']}": row["scores"] for row in json.loads(path.read_text())}
    questions = read_questions("multirc:dev")
    scores = evaluate.load(script("multirc")).compute(
        predictions=[marks[question.id] for question in questions],
        references=[
            [int(i in question.answers) for i in range(len(question.options))] for question in questions
        ],
    )
    assert scores == pytest.approx(expected, abs=1e-6)

    assert main(["evaluate", "multirc:dev", "--predictions", str(path), "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["questions"], summary["options"], summary["passages"]) == (953, 4848, 83)
    assert {name: summary[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_shuffled_super_glue_rows_score_as_their_questions():
    predictions, references = [[1, 0, 1], [0, 1], [0]], [[1, 0, 0], [0, 1], [1]]
    rows = [
        (
            {
                "idx": {"paragraph": question // 2, "question": question % 2, "answer": answer},
                "prediction": mark,
            },
            label,
        )
        for question in range(3)
        for answer, (mark, label) in enumerate(zip(predictions[question], references[question], strict=True))
    ]
    random.Random(0).shuffle(rows)
    metric = evaluate.load(script("multirc"))
    by_option = metric.compute(predictions=[row for row, _ in rows], references=[label for _, label in rows])
    assert by_option == metric.compute(predictions=predictions, references=references)
    assert by_option["em"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("name", "predictions", "references", "message"),
    [
        ("multirc", [[0.7, 0]], [[1, 0]], "give 0 or 1"),
        ("multirc", [[1, 0]], [[1, -1]], "give 0 or 1"),
        ("multirc", [[1]], [[1, 0]], "1 predictions for 2 options"),
        ("evidence", [[0.7]], [[1]], "sentence indices"),
        ("evidence", [], [], "no questions"),
    ],
)
def test_bad_input_is_refused(name, predictions, references, message):
    with pytest.raises(ValueError, match=message):
        evaluate.load(script(name)).compute(predictions=predictions, references=references)


@pytest.mark.parametrize("name", ["multirc", "evidence"])
def test_card_is_true(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    card = ROOT / "metrics" / name / "README.md"
    outcome = doctest.testfile(str(card), module_relative=False, encoding="utf-8")
    assert (outcome.failed, outcome.attempted) == (0, 4)
    assert SpaceCard.load(card).data.sdk_version.split(".")[0] == gradio.__version__.split(".")[0]


@pytest.mark.parametrize(("name", "figure"), [("multirc", "f1a"), ("evidence", "f1")])
def test_app_answers_a_call_after_a_bad_one(name, figure):
    app = runpy.run_path(str(ROOT / "metrics" / name / "app.py"))["app"]
    _, url, _ = app.launch(prevent_thread_lock=True, server_name="127.0.0.1", run_history=False, quiet=True)
    try:
        client = Client(url, verbose=False, analytics_enabled=False)
        with pytest.raises(AppError, match="two JSON lists"):
            client.predict("[[0.5]]", "[[1]]", api_name="/score")
        assert client.predict("[[1, 1]]", "[[1, 0]]", api_name="/score")[figure] == pytest.approx(2 / 3)
    finally:
        app.close()


def test_two_processes_load_them_at_once_offline_from_any_folder(tmp_path):
    program = f"""
import socket, evaluate
def no_network(*arguments, **keywords):
    raise SystemExit("a metric reached for the network")
socket.getaddrinfo = socket.socket.connect = no_network
for path, name in [({script("multirc")!r}, "em"), ({script("evidence")!r}, "f1")]:
    print(evaluate.load(path).compute(predictions=[[1, 0]], references=[[1, 0]])[name])
"""
    environment = os.environ | {"HF_HOME": str(tmp_path / "cache"), "USE_TORCH": "0"}
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", program], cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True
        )
        for _ in range(2)
    ]
    assert [process.communicate(timeout=300)[0].split() for process in processes] == [["1.0", "1.0"]] * 2
