"""The package as users get it: a wheel, away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from stages.storage.sources import trained_pipelines

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    shutil.copytree(ROOT / "stages", source / "stages", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "model_cards", source / "model_cards")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True)
    return next((source / "dist").glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_package(wheel):
    files = (path for path in (ROOT / "stages").rglob("*") if path.is_file() and path.suffix != ".pyc")
    assert {path.relative_to(ROOT).as_posix() for path in files} <= set(zipfile.ZipFile(wheel).namelist())


def test_the_wheel_holds_every_file_of_the_trained_pipelines(wheel):
    files = {path for folder in trained_pipelines().values() for path in folder.rglob("*") if path.is_file()}
    packed = {name.partition("/share/qa-stages/")[2] for name in zipfile.ZipFile(wheel).namelist()} - {""}
    assert packed
    assert packed == {path.relative_to(ROOT).as_posix() for path in files}, "list them in pyproject.toml"


def test_the_installed_command_answers_the_example(wheel, tiny_pipeline_dir, tmp_path):
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, wheel], check=True)

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert run(sys.executable, "-c", "import stages; print(stages.__file__)").startswith(str(site))
    trace = run(site / "bin/stages", "answer", "--example", "--model", tiny_pipeline_dir)
    assert "Why did the mill close?" in trace
    find = "from stages.storage.sources import locate; print(locate('model_cards/multirc-fast').folder)"
    assert run(sys.executable, "-c", find).strip() == str(site / "share/qa-stages/model_cards/multirc-fast")


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("make"), reason="needs make on Linux")
@pytest.mark.parametrize(("has_gpu", "can_be_had"), [(False, True), (False, False), (True, True)])
def test_make_run_takes_the_cpu_build_of_torch_where_there_is_no_gpu(has_gpu, can_be_had, tmp_path):
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tools := tmp_path / ".venv/bin").mkdir(parents=True)
    endings = {"python": '[ "$3" != show ]', "stages": "true", "uv": can_be_had, "nvidia-smi": has_gpu}
    for name, ending in endings.items():
        (tools / name).write_text(f'#!/bin/sh\necho {name} "$@" >> calls\n{str(ending).lower()}\n')
        (tools / name).chmod(0o755)
    environment = os.environ | {"PATH": f"{tools}:{os.environ['PATH']}", "MAKEFLAGS": ""}
    subprocess.run(["make", "run"], cwd=tmp_path, env=environment, check=True)
    calls = (tmp_path / "calls").read_text()
    assert ("--torch-backend cpu torch" in calls) != has_gpu
    assert calls.endswith("python -m pip install -e .\nstages answer --example\n")


def test_a_model_that_cannot_be_downloaded_gets_a_plain_message(tmp_path):
    environment = os.environ | {
        "HF_HOME": str(tmp_path),
        "HF_HUB_CACHE": str(tmp_path),
        "HF_HUB_OFFLINE": "1",
    }
    command = [sys.executable, "-m", "stages", "answer", "--example"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert "can't download the model" in done.stderr
    assert "Traceback" not in done.stderr
