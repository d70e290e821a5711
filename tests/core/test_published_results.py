"""The figures on the cards come from the committed scores files, and from today's pipelines."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from stages import Pipeline
from stages.hub.cards import OWN_REPO
from stages.hub.manifest import read_manifest
from stages.scorers.classification import label_logit
from stages.scorers.encoding import Request

ROOT = Path(__file__).parents[2]
UPDATE = runpy.run_path(str(ROOT / "model_cards/update.py"))
NAMES = UPDATE["pipeline_names"]()


@pytest.mark.parametrize("name", NAMES)
def test_a_cards_figures_are_those_of_its_scores_files(name, data_dir):
    stated = read_manifest(UPDATE["manifest_path"](name)).facts["evaluations"]
    assert stated
    assert stated == UPDATE["evaluations"](name), "run: python model_cards/update.py --figures"


@pytest.mark.real_models
@pytest.mark.parametrize("name", [name for name in NAMES if name != "large"])  # spares a 3 GB download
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


def test_the_tables_on_speed_are_those_of_the_result_files(data_dir, tmp_path):
    command = [sys.executable, "benchmarks/speed/report.py", "results/speed.json", tmp_path / "speed.png"]
    tables = subprocess.check_output(command, cwd=ROOT, encoding="utf-8").strip().split("\n\n")
    page = (ROOT / "docs/performance.md").read_text(encoding="utf-8")
    assert len(tables) == 4
    assert [table for table in tables if table not in page] == []
