from types import SimpleNamespace

import pytest
from command_tools import quiz_rows, write_rows

from stages.cli import main


@pytest.fixture
def stages(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        capsys.readouterr()
        returned = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert returned == status, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def quiz(tmp_path):
    return write_rows(tmp_path / "quiz.jsonl", quiz_rows(13))


@pytest.fixture
def model(tiny_pipeline_dir):
    return f"--model={tiny_pipeline_dir}"
