"""The figures on the presets' cards come from the committed scores files, and from today's presets."""

import json
from pathlib import Path

import pytest

from stages import Pipeline
from stages.cli import main
from stages.hub.manifest import read_manifest
from stages.hub.sources import locate, preset_names

RESULTS = Path(__file__).parents[2] / "results"


@pytest.mark.parametrize("preset", preset_names())
def test_a_presets_figures_are_those_of_its_scores_files(preset, data_dir, capsys):
    evaluations = read_manifest(locate(preset).manifest_path).facts["evaluations"]
    assert len(evaluations) == 2
    for stated in evaluations:
        scores = RESULTS / f"{preset}-{stated['dataset']}.jsonl"
        data = f"{stated['dataset']}:{stated['split'].removesuffix('-sample')}"
        assert main(["evaluate", data, "--predictions", str(scores), "--json"]) == 0
        measured = json.loads(capsys.readouterr().out)
        assert measured["questions"] == stated["questions"]
        assert {name: measured[name] for name in stated["metrics"]} == pytest.approx(
            stated["metrics"], abs=1e-4
        )


@pytest.mark.real_models
def test_the_base_preset_is_the_one_that_was_measured():
    headers = [json.loads(path.read_text().partition("\n")[0]) for path in RESULTS.glob("base-*.jsonl")]
    assert {header["fingerprints"]["model"] for header in headers} == {
        Pipeline.from_pretrained("base").fingerprint
    }
