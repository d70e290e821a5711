import pytest

from stages import InputError
from stages.errors import collect_notices
from stages.storage.sources import locate


@pytest.mark.parametrize(
    ("name", "research_only"),
    [
        ("multirc-fast", True),
        ("multirc-deberta-v3", True),
        ("multirc-large", True),
        ("openbookqa-deberta-v3", False),
        ("openbookqa-large", False),
        ("base-taught", False),
    ],
)
def test_each_is_found_from_any_folder_and_states_its_terms(tmp_path, monkeypatch, name, research_only):
    monkeypatch.chdir(tmp_path)
    with collect_notices() as notices:
        manifest = locate(f"model_cards/{name}").manifest_path
    assert manifest.is_file()
    assert "no terms are recorded" not in manifest.with_name("README.md").read_text(encoding="utf-8")
    assert any("for research only" in each for each in notices) == research_only


def test_the_users_own_folder_wins_and_a_mistyped_name_gets_the_list(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (own := tmp_path / "model_cards/multirc-fast").mkdir(parents=True)
    assert locate("model_cards/multirc-fast").folder == own
    with pytest.raises(InputError, match="model_cards/openbookqa-deberta-v3"):
        locate("model_cards/openbookqa")
