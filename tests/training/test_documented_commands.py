"""The examples of the two pages on training, read from the pages themselves."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from loopback_chat import LoopbackChat
from loopback_hub import LoopbackHub
from quiz_tools import pdf, xlsx
from training.training_kit import EXAMPLES, examples, train, write_rows

from stages.cli import main as stages_command
from stages.training.arguments import training_arguments
from stages.training.flags import parse_arguments

DOCS = Path(__file__).parents[2] / "docs"
COMMAND = re.compile(r"(?:stages train|train\.py|stages\.training\.train_(\w+)) (.*?)(?: > (\S+))?$", re.M)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    """Each training command as its script's stage, its arguments, and the file that takes its output."""
    script = "".join(blocks(page, "bash")).replace("\\\n", "")
    for name, value in re.findall(r'^(\w+)="(.*)"$', script, re.MULTILINE):
        script = script.replace(f"${name}", value)
    return COMMAND.findall(script)


def test_the_examples_on_your_own_file_run_with_tiny_models(
    smoke_run, trainers, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES, "quiz.jsonl")
    write_rows(tmp_path / "new-questions.jsonl", examples(count=2))
    own = [command for command in commands("training.md") if re.search("quiz.jsonl|mine.yaml", command[1])]
    assert len(own) == 8
    with LoopbackHub() as hub:
        hub.connect(monkeypatch, tmp_path / "hf")
        for alone, line, output in own:
            small = "--model tiny --max_steps 1 --max_questions 6 --max_held_out 3"
            presets = [] if alone else ["--compare_with null --filter", smoke_run]
            capsys.readouterr()
            assert train(re.sub(r"--model \S+", "", line), small, *presets, alone=alone or None) == 0, line
            if output:
                Path(output).write_text(capsys.readouterr().out)
        assert "stages.json" in hub.files("me/quiz-pipeline")
    (answer,) = re.findall("^stages (answer new-.*)", "".join(blocks("training.md", "bash")), re.MULTILINE)
    assert stages_command(answer.split()) == 0
    exec(blocks("training.md", "python")[0], names := {})
    assert len(names["qa"]("Why?", ["A flood", "A fire"], "A flood came.").answers) == 1


def test_the_examples_on_fitting_run_with_tiny_models(tiny_pipeline_dir, trainers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("base", "large"):
        shutil.copytree(tiny_pipeline_dir, tmp_path / "presets" / name)
    monkeypatch.setattr("stages.storage.sources.PRESET_FOLDER", tmp_path / "presets")
    for name in ("keyed.xlsx", "new.xlsx"):
        Path(name).write_bytes(xlsx([["question", "A", "B", "answer"], ["Why?", "flood", "fire", "A"]]))
    Path("handbook.pdf").write_bytes(pdf("A flood shut the mill. The baker made bread."))
    script = "".join(block for block in blocks("training.md", "bash") if "train fit" in block)
    lines = script.replace("\\\n", "").splitlines()
    assert len(lines) == 4
    with LoopbackChat() as server:
        for line in lines:
            line = re.sub(r"http://\S+", server.source, line)
            line = re.sub(r"HuggingFaceTB/\S+", "presets/base/eliminator", line)
            assert stages_command(shlex.split(line)[1:]) == 0, line


def test_the_examples_on_teachers_run_with_tiny_models(tiny_pipeline_dir, trainers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("base-v1", "large"):
        shutil.copytree(tiny_pipeline_dir, tmp_path / "presets" / name)
    monkeypatch.setattr("stages.storage.sources.PRESET_FOLDER", tmp_path / "presets")
    rows = [{"question": f"Why {number}?", "options": ["flood", "fire"]} for number in range(8)]
    write_rows(tmp_path / "questions.jsonl", rows)
    Path("handbook.pdf").write_bytes(pdf("A flood shut the mill. The baker made bread."))
    lines = [line for _, line, _ in commands("training.md") if "--teacher" in line]
    assert len(lines) == 2
    with LoopbackChat() as server:
        for line in lines:
            assert train(re.sub(r"http://\S+", server.source, line), "--model tiny --max_steps 1") == 0, line
    assert all("targets" in trainer.train_dataset.column_names for trainer in trainers)


@pytest.mark.parametrize("page", ["training.md", "recipes.md"])
def test_the_examples_on_the_data_sets_pass_the_checks_of_their_keys_and_flags(page, tmp_path):
    lines = [line for _, line, _ in commands(page) if re.match("multirc|openbookqa", line)]
    for number, text in enumerate(blocks(page, "yaml")):
        (path := tmp_path / f"{number}.yaml").write_text(text)
        lines.append(str(path))
    assert len(lines) >= 2
    for line in lines:
        for stage in parse_arguments(shlex.split(line)).recipe.stages.values():
            assert training_arguments(stage.training, tmp_path).learning_rate > 0
