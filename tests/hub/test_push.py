import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import HfApi, constants

from stages import InputError, Pipeline, Question
from stages.cli import main
from stages.errors import collect_notices
from stages.publishing.push import check_can_push, push_folder
from stages.storage.saving import save_pipeline

PASSAGE = "The river rose in spring. The flood took the water wheel. The baker closed the mill."
QUESTIONS = [
    Question("Why did the mill close?", ["A flood", "A fire", "The winter"], PASSAGE, multi=multi)
    for multi in (False, True)
]


def answers(pipeline):
    """Every decision and score, as one array: weights mapped from a file may round differently."""
    return np.array(
        [
            figure
            for result in pipeline.predict(QUESTIONS)
            for figure in (*result.answers, *(part.score or 0 for part in result.options + result.evidence))
        ]
    )


def alike(pipeline):
    return pytest.approx(answers(pipeline), abs=1e-5)


@pytest.fixture
def run_folder(tiny_pipeline_dir, tmp_path):
    return Path(shutil.copytree(tiny_pipeline_dir, tmp_path / "my run"))


def test_a_pushed_pipeline_answers_alike_by_revision_and_offline(hub, tiny_pipeline, monkeypatch):
    assert tiny_pipeline.push_to_hub("me/qa") == f"{hub.url}/me/qa"
    first = hub.head("me/qa")
    short = Pipeline(answerer=tiny_pipeline.answerer)
    short.push_to_hub("me/qa")
    expected = {first: alike(tiny_pipeline), None: alike(short)}
    assert answers(short) != expected[first]

    for offline in (False, True):
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
        for revision, results in expected.items():
            assert answers(Pipeline.from_pretrained("me/qa", revision=revision)) == results
        hub.repos.clear()


def test_the_size_of_a_download_is_told_once_before_it_begins(hub, tiny_pipeline, tmp_path, monkeypatch):
    tiny_pipeline.push_to_hub("me/qa")
    Pipeline.from_pretrained("me/qa").save_pretrained(tmp_path / "linked", link=True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr("stages.hub.download._BYTES_WORTH_A_NOTICE", 0)
    for expected in (1, 0):
        with collect_notices() as notices:
            Pipeline.from_pretrained(tmp_path / "linked")
        assert sum("GB of models" in message for message in notices) == expected


def test_three_repos_chain_into_a_pipeline_without_weights(hub, tiny_pipeline, tmp_path):
    repos = {role: f"me/{role}" for role in ("filter", "eliminator", "answerer")}
    for role, repo in repos.items():
        save_pipeline([getattr(tiny_pipeline, role)], tmp_path / role, flat=True)
        push_folder(tmp_path / role, repo)
        assert "model.safetensors" in hub.files(repo)

    Pipeline.from_stages(**repos).push_to_hub("me/chain", link=True)

    files = hub.files("me/chain")
    assert sorted(files) == ["README.md", "stages.json"]
    manifest = json.loads(files["stages.json"])
    assert all(manifest[role]["model"]["revision"] == hub.head(repo) for role, repo in repos.items())
    assert answers(Pipeline.from_pretrained("me/chain")) == alike(tiny_pipeline)


def test_only_the_models_card_and_curves_leave_in_one_commit(hub, run_folder, tiny_pipeline_dir):
    for name in (
        "train.jsonl",
        "notes.txt",
        "config.json",
        "answerer/training_args.bin",
        "answerer/predictions.json",
        "answerer/checkpoint-10/model.safetensors",
        "cache/filter/tokenizer.json",
    ):
        (run_folder / name).parent.mkdir(parents=True, exist_ok=True)
        (run_folder / name).write_text("private")
    (run_folder / "curves.png").write_bytes(b"picture")

    push_folder(run_folder, "me/qa")

    saved = {file.relative_to(tiny_pipeline_dir).as_posix() for file in tiny_pipeline_dir.rglob("*.*")}
    assert set(hub.files("me/qa")) == saved | {"curves.png"}
    assert len(hub.repos["model", "me/qa"].commits) == 2  # the repo's first, and ours
    assert not any(str(tiny_pipeline_dir).encode() in content for content in hub.files("me/qa").values())


def test_a_second_push_removes_stale_models_and_spares_the_owners_files(hub, tiny_pipeline):
    tiny_pipeline.push_to_hub("me/qa")
    for path in ("answerer/adapter_config.json", "answerer/adapter_model.safetensors", "paper.pdf"):
        HfApi().upload_file(path_or_fileobj=b"{}", path_in_repo=path, repo_id="me/qa")

    Pipeline(answerer=tiny_pipeline.answerer).push_to_hub("me/qa")

    files = hub.files("me/qa")
    assert {path.partition("/")[0] for path in files} == {"README.md", "stages.json", "answerer", "paper.pdf"}
    assert not any("adapter" in path for path in files)


def test_a_new_branch_is_made_and_main_is_left_alone(hub, tiny_pipeline):
    tiny_pipeline.push_to_hub("me/qa", revision="try/v2", private=True)
    assert hub.files("me/qa") == {}
    assert hub.repos["model", "me/qa"].private
    assert answers(Pipeline.from_pretrained("me/qa", revision="try/v2")) == alike(tiny_pipeline)


def test_a_private_push_never_lands_in_a_public_repo(hub, run_folder):
    HfApi().create_repo("me/qa")
    with pytest.raises(InputError, match="is public"):
        push_folder(run_folder, "me/qa", private=True)
    assert hub.files("me/qa") == {}


def test_the_command_in_a_failed_uploads_message_finishes_it(hub, tiny_pipeline, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    hub.refuse_commits = 500
    with pytest.raises(OSError, match="the Hub answered 500") as failure:
        tiny_pipeline.push_to_hub("me/qa", private=True, revision="v1")
    assert hub.files("me/qa", "v1") == {}

    hub.refuse_commits = None
    assert main(shlex.split(str(failure.value).partition("try again with: ")[2])[1:]) == 0
    assert answers(Pipeline.from_pretrained("me/qa", revision="v1")) == alike(tiny_pipeline)


def test_a_refused_token_and_a_missing_one_are_told_apart(hub, run_folder, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_other")
    with pytest.raises(InputError, match=r"does not let this token write.*'\S+my run' me/qa"):
        push_folder(run_folder, "me/qa")
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(InputError, match="needs a Hugging Face token"):
        check_can_push("me/qa")
    assert not hub.repos


@pytest.mark.parametrize("repo_id", ["", "qa", "me/qa/extra", "me/my qa", "me/"])
def test_a_bad_id_is_refused(hub, repo_id):
    with pytest.raises(InputError, match="owner/name"):
        check_can_push(repo_id)


def test_a_folder_that_could_not_be_loaded_is_refused_before_a_repo_is_made(hub, run_folder, tmp_path):
    with pytest.raises(InputError, match="is not a folder"):
        push_folder(tmp_path / "absent", "me/qa")
    with pytest.raises(InputError, match="has neither"):
        push_folder(run_folder / "answerer", "me/qa")
    adapter = run_folder / "answerer/adapter_config.json"
    adapter.write_text(json.dumps({"base_model_name_or_path": str(tmp_path)}))
    with pytest.raises(InputError, match="nobody else can load"):
        push_folder(run_folder, "me/qa")
    (run_folder / "answerer/model.safetensors").unlink()
    with pytest.raises(InputError, match="no safetensors weights"):
        push_folder(run_folder, "me/qa")
    assert not hub.repos


def test_the_command_needs_no_torch_and_writes_a_missing_card(hub, run_folder, tmp_path):
    (run_folder / "README.md").unlink()
    code = "import sys; from stages.cli import main; assert not main() and 'torch' not in sys.modules"
    done = subprocess.run(
        [sys.executable, "-c", code, "push", run_folder, "me/qa"],
        env=hub.environment(tmp_path / "other-home"),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, f"{hub.url}/me/qa\n"), done.stderr
    assert b"library_name: qa-stages" in hub.files("me/qa")["README.md"]


@pytest.mark.parametrize("name", ["multirc-fast", "multirc-deberta-v3", "openbookqa-deberta-v3"])
def test_a_shipped_pipeline_is_pushed_whole(hub, name):
    folder = Path(__file__).parents[2] / "model_cards" / name
    assert main(["push", str(folder), f"me/{name}"]) == 0
    pushed = hub.files(f"me/{name}")
    own = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    assert pushed.keys() == own.keys()
    assert [file for file in own if file != "README.md" and pushed[file] != own[file].read_bytes()] == []
    assert f"me/{name}" in pushed["README.md"].decode()
