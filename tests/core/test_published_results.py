"""The figures on the cards come from the committed scores files, and from today's pipelines."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from stages import Pipeline
from stages.cards.render import OWN_REPO
from stages.cli import main
from stages.manifest import read_manifest
from stages.scorers.local.head_step import label_logit
from stages.scorers.protocol import Request

ROOT = Path(__file__).parents[2]
UPDATE = runpy.run_path(str(ROOT / "model_cards/update.py"))
NAMES = [name for name in UPDATE["pipeline_names"]() if name != "multilingual"]  # that one has only Belebele


@pytest.mark.parametrize("name", NAMES)
def test_a_cards_figures_are_those_of_its_scores_files(name, data_dir):
    stated = read_manifest(UPDATE["manifest_path"](name)).facts["evaluations"]
    assert stated
    assert stated == UPDATE["evaluations"](name), "run: python model_cards/update.py --figures"


@pytest.mark.real_models
@pytest.mark.parametrize("name", [name for name in NAMES if "large" not in name])  # spares a 3 GB download
def test_a_pipeline_is_the_one_that_was_measured(name):
    files = [ROOT / "results" / f"{name}-{dataset}.jsonl" for dataset in UPDATE["REPORTED_SPLITS"]]
    headers = [json.loads(path.read_text().partition("\n")[0]) for path in files if path.exists()]
    pipeline = Pipeline.from_pretrained(ROOT / "model_cards" / name, device="cpu")
    assert {header["fingerprints"]["model"] for header in headers} == {pipeline.fingerprint}


@pytest.mark.real_models
def test_the_code_on_the_fast_pipelines_card_gives_its_score():
    folder = ROOT / "model_cards/multirc-fast"
    card = (folder / "README.md").read_text(encoding="utf-8").replace(OWN_REPO, str(folder))
    exec(re.findall(r"```python\n(.*?)```", card, re.DOTALL)[-1], scope := {})
    request = Request("A flood shut the mill.", "Why did it close?", ("A fire", "A flood"), True)
    for backend, tolerance in (("torch", 1e-3), ("int8", 0.5)):
        scorer = Pipeline.from_pretrained(folder, device="cpu", backend=backend).answerer.scorer
        wrong, right = scorer.score([request])[0].logits
        assert right == pytest.approx(label_logit(scope["logits"], 1).item(), abs=tolerance)
        assert wrong < 0 < right


@pytest.mark.real_models
@pytest.mark.parametrize("name", ["multirc-deberta-v3", "openbookqa-deberta-v3"])
def test_a_trained_pipeline_answers_by_its_context(name):
    qa = Pipeline.from_pretrained(ROOT / "model_cards" / name, device="cpu", backend="torch")
    causes = ["a flood", "a fire", "a strike", "a storm"]
    for index in (0, 2):
        context = f"The mill stood by the road. It was closed by {causes[index]}. Its owner kept bees."
        result = qa("What closed the mill?", causes, context=context, multi=name.startswith("multirc"))
        assert result.answers == [index]


def test_the_shipped_weights_come_to_46_mb_at_most():
    sizes = [path.stat().st_size for path in ROOT.glob("model_cards/**/*.safetensors")]
    assert 0 < sum(sizes) <= 46e6


def printed_tables(*command):
    printed = subprocess.check_output([sys.executable, "-Xutf8", *command], cwd=ROOT, encoding="utf-8")
    return printed.strip().split("\n\n")


def test_the_tables_on_speed_are_those_of_the_result_files(data_dir, tmp_path):
    tables = printed_tables("benchmarks/speed/report.py", "results/speed.json", tmp_path / "speed.png")
    page = (ROOT / "docs/performance.md").read_text(encoding="utf-8")
    assert len(tables) == 7
    assert [table for table in tables if table not in page] == []


def test_the_textbook_tables_are_those_of_the_result_files(data_dir):
    tables = printed_tables("benchmarks/textbooks/report.py", data_dir / "textbooks", "results/textbooks")
    page = (ROOT / "docs/textbooks.md").read_text(encoding="utf-8")
    assert len(tables) == 5
    assert [table for table in tables if table not in page] == []


@pytest.mark.parametrize(
    ("scores", "language"),
    [
        ("large-belebele", "eng"),
        ("multilingual-belebele", "eng"),
        ("multilingual-belebele-german", "deu"),
        ("multilingual-large-belebele-german", "deu"),
    ],
)
def test_the_belebele_figures_are_those_of_the_result_files(scores, language, data_dir, capsys):
    questions, predictions = data_dir / f"belebele/{language}.jsonl", ROOT / f"results/{scores}.jsonl"
    assert main(["evaluate", str(questions), f"--predictions={predictions}", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    figures = (100 * x for x in (summary["accuracy"], *summary["intervals"]["accuracy"]))
    assert "{:.1f} ({:.1f}–{:.1f})".format(*figures) in (ROOT / "docs/results.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("data", "split", "metrics"),
    [("multirc", "dev", ["em", "f1m", "f1a"]), ("openbookqa", "test", ["accuracy"])],
)
def test_a_trained_eliminators_gain_is_that_of_the_result_files(data, split, metrics, data_dir):
    runs = [f"results/{data}-deberta-v3-{data}{suffix}.jsonl" for suffix in ("-no-eliminator", "")]
    (printed,) = printed_tables("-m", "stages", "compare", f"{data}:{split}", *runs, "--json")
    summary = json.loads(printed)
    figures = ([summary["difference"][name], *summary["intervals"][name]] for name in metrics)
    gains = ", ".join("{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * x for x in own)) for own in figures)
    assert gains.replace("-", "−") in (ROOT / "docs/results.md").read_text(encoding="utf-8")


def test_our_rows_of_the_papers_tables_are_those_of_the_result_files(data_dir):
    tables = printed_tables("benchmarks/paper/report.py", "results/paper")
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    assert len(tables) == 5
    assert [table for table in tables if table not in page] == []
