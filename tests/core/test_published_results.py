"""The figures on the cards come from the committed scores files, and from today's pipelines."""

import json
import runpy
from pathlib import Path

import pytest

from stages import Pipeline
from stages.hub.manifest import read_manifest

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
