import json
import re
import runpy
from pathlib import Path

import peft
import pytest
import torch
import transformers
from huggingface_hub import HfApi, ModelCard
from tiny_models import NLI_LABELS, for_both_kinds, tiny_checkpoint, tiny_scorer, with_settings

from stages import Pipeline
from stages.cards.metadata import Evaluation, PipelineMetadata, StageMetadata
from stages.cards.render import OWN_REPO, render_card
from stages.cards.rule_words import describe_rule
from stages.cards.text import without_paths
from stages.chain.answerer import Answerer
from stages.chain.rules import AnswererRule
from stages.manifest import Manifest, read_manifest
from stages.publishing.push import push_folder
from stages.scorers.local.catalogue import SCORERS
from stages.scorers.local.heads import OPTION_TEMPLATE
from stages.scorers.local.weights import load_checkpoint
from stages.scorers.protocol import Request
from stages.scorers.settings import ScorerSettings
from stages.storage.saving import save_pipeline

CARDS = Path(__file__).parents[2] / "model_cards"
UPDATE = runpy.run_path(str(CARDS / "update.py"))


@pytest.fixture
def card_with(tiny_pipeline_dir):
    def render(facts, stage_facts):
        manifest = read_manifest(tiny_pipeline_dir / "stages.json")
        answerer = manifest.answerer.model_copy(update={"facts": stage_facts, "fitted_for": ("select_one",)})
        changed = manifest.model_copy(update={"facts": facts, "answerer": answerer})
        return ModelCard(render_card(changed, tiny_pipeline_dir))

    return render


def run_snippets(card):
    """What each block of Python on the card leaves behind."""
    names = []
    for block in re.findall(r"```python\n(.*?)```", card, re.DOTALL):
        exec(block, scope := {})
        names.append(scope)
    return names


def assert_same_outputs(snippet, checkpoint):
    texts = ("The mill closed.", "Why? A flood")
    inputs = dict(snippet["tokenizer"](*texts, return_tensors="pt"))
    assert inputs["input_ids"][0].tolist() == checkpoint.tokenizer(*texts)["input_ids"]
    if checkpoint.model.can_generate():
        inputs = {"input_ids": inputs["input_ids"], "decoder_input_ids": torch.zeros(1, 1, dtype=int)}
    if type(checkpoint.model).__name__.endswith("MultipleChoice"):
        inputs = {name: ids[None] for name, ids in inputs.items()}
    torch.testing.assert_close(
        snippet["model"](**inputs)[0], checkpoint.model(**inputs)[0], atol=1e-4, rtol=0
    )


def test_recorded_facts_become_metadata_and_text(card_with):
    results = [
        Evaluation(
            dataset="multirc", split="dev", questions=953, metrics={"em": 0.25}, intervals={"em": (0.2, 0.3)}
        ),
        Evaluation(dataset="race", split="test", questions=9, metrics={"accuracy": 0.5}, hardware="2 cores"),
    ]
    trained = StageMetadata(
        base_model="google-bert/bert-base-uncased",
        method="lora",
        datasets=["race:train", "me/quizzes:train", "own.xlsx"],
        examples=12345,
        hyperparameters={"learning_rate": 2e-5},
    )
    card = card_with(
        PipelineMetadata(evaluations=results, limits=["Saw the train split."]).to_json(), trained.to_json()
    )

    assert card.data.base_model == ["google-bert/bert-base-uncased"]
    assert card.data.datasets == ["ehovy/race", "me/quizzes"]
    assert [
        (r.dataset_type, r.dataset_split, r.metric_type, r.metric_value) for r in card.data.eval_results
    ] == [
        ("aps/super_glue", "dev", "em", 0.25),
        ("ehovy/race", "test", "accuracy", 0.5),
    ]
    for expected in (
        "| MultiRC, dev | – | 953 | 25.0 (20.0–30.0) | – |",
        "2 cores",
        "Training examples: 12,345",
        "`learning_rate=2e-05`",
        "drops the 1 least plausible, spares at least 2",
        "Saw the train split.",
        "Not fitted for select-all questions: the answerer",
        "RACE (Lai et al. 2017): non-commercial research only",
        "is for research only",
    ):
        assert expected in card.text


@pytest.mark.parametrize(
    "odd", [{}, {"later": 1}, {"evaluations": [{"x": 1}], "datasets": 7, "examples": "many"}]
)
def test_unknown_and_unusable_facts_are_left_out(card_with, odd):
    card = card_with(odd | {"description": "Kept."}, odd)
    assert "Kept." in card.text
    assert "No evaluation is recorded" in card.text
    assert card.data.eval_results is None


def test_a_card_shows_no_local_path_and_no_markup_of_a_users(card_with):
    scored = Evaluation(
        dataset="/home/ann/secret/a|b.csv",
        split="held out",
        questions=3,
        metrics={"accuracy": 1},
        command="stages evaluate '/home/ann/my secret/quiz.csv' --model=/home/ann/secret/run",
    )
    facts = PipelineMetadata(recipe="C:\\secret\\mine.yaml", description="<script>", evaluations=[scored])
    trained = StageMetadata(
        base_model="/home/ann/secret/bert",
        datasets=["~/secret/own.xlsx"],
        hyperparameters={"output_dir": "/home/ann/secret/run"},
    )
    card = card_with(facts.to_json(), trained.to_json())
    assert not re.search("secret|/home|<script", str(card))
    assert card.data.base_model is None
    assert "`stages evaluate 'quiz.csv' --model=run`" in card.text
    assert r"| a\|b.csv, held out |" in card.text


def test_rule_fields_without_words_are_shown_by_name():
    class LaterRule(AnswererRule):
        margin: float = 0.0
        knots: tuple[float, ...] = ()
        unset: int | None = None

    rule = LaterRule(scale=2, margin=0.25, knots=(0.1, 0.9))
    assert describe_rule(rule, multi=False) == (
        "selects the best option, scale 2, `margin=0.25`, `knots=[0.1, 0.9]`"
    )


def test_settings_without_a_place_on_the_card_are_listed(tiny_pipeline_dir):
    class LaterManifest(Manifest):
        temperature: float = 1.0

    stored = json.loads((tiny_pipeline_dir / "stages.json").read_text(encoding="utf-8"))
    stored["filter"]["retriever"]["lexical_weight"] = 0.75
    card = render_card(LaterManifest.model_validate(stored | {"temperature": 2}), tiny_pipeline_dir)
    assert """Other settings: `temperature=2.0`, `filter.retriever={"lexical_weight": 0.75}`.""" in card


@pytest.mark.parametrize("text", ["see https://example.org/a/b", "yes / no", "me/model", "runs/a/b", "1/2"])
def test_other_slashes_are_left_alone(text):
    assert without_paths(text) == text


def test_the_code_on_a_pushed_card_runs(hub, tiny_pipeline):
    tiny_pipeline.push_to_hub("me/qa")
    card = hub.files("me/qa")["README.md"].decode()
    assert OWN_REPO not in card

    ours, embedder, *plain = run_snippets(card)

    assert len(ours["result"].answers) == 1
    assert_same_outputs(embedder, tiny_pipeline.filter.retriever.embedder.checkpoint)
    stages = (tiny_pipeline.filter, tiny_pipeline.eliminator, tiny_pipeline.answerer)
    for snippet, stage in zip(plain, stages, strict=True):
        assert_same_outputs(snippet, stage.scorer.checkpoint)


@pytest.mark.parametrize("kind", ["sequence-classification", "multiple-choice"])
def test_the_code_for_an_adapter_on_an_nli_base_runs(hub, tmp_path, kind):
    nli = tiny_checkpoint("BertForSequenceClassification", id2label=NLI_LABELS)
    for part in (nli.model, nli.tokenizer):
        part.save_pretrained(tmp_path / "nli")
    HfApi().create_repo("me/nli")
    HfApi().upload_folder(folder_path=tmp_path / "nli", repo_id="me/nli")
    head = {"num_labels": 3, "positive_label": 1} if kind == "sequence-classification" else {}
    auto_class = SCORERS[kind].auto_class
    base = getattr(transformers, auto_class).from_pretrained("me/nli", ignore_mismatched_sizes=True)
    lora = peft.LoraConfig(task_type="SEQ_CLS", r=2, init_lora_weights=False)
    peft.get_peft_model(base, lora, revision=hub.head("me/nli")).save_pretrained(tmp_path / "adapter")
    nli.tokenizer.save_pretrained(tmp_path / "adapter")
    checkpoint = load_checkpoint(tmp_path / "adapter", auto_class, torch.device("cpu"))
    settings = ScorerSettings(kind=kind, select_all=OPTION_TEMPLATE, select_one=OPTION_TEMPLATE, **head)
    answerer = Answerer(SCORERS[kind](checkpoint, settings), for_both_kinds(AnswererRule()))

    save_pipeline([answerer], tmp_path / "saved")
    push_folder(tmp_path / "saved", "me/adapted")
    Pipeline.from_pretrained("me/adapted").push_to_hub("me/linked", link=True)

    assert "answerer/adapter_model.safetensors" in hub.files("me/adapted")
    assert ModelCard.load("me/adapted").data.base_model == ["me/nli"]
    for repo in ("me/adapted", "me/linked"):
        assert_same_outputs(run_snippets(hub.files(repo)["README.md"].decode())[-1], checkpoint)


def test_a_lone_filters_card_shows_how_to_chain_it(tiny_pipeline, tiny_pipeline_dir, tmp_path):
    save_pipeline([tiny_pipeline.filter], tmp_path, flat=True)
    card = (tmp_path / "README.md").read_text(encoding="utf-8").replace(OWN_REPO, str(tmp_path))
    ours, _, plain = run_snippets(card.replace('"base"', json.dumps(str(tiny_pipeline_dir))))
    assert ours["qa"].eliminator is None
    assert_same_outputs(plain, tiny_pipeline.filter.scorer.checkpoint)


@pytest.mark.parametrize("name", UPDATE["pipeline_names"]())
def test_the_shipped_cards_are_current_and_their_folders_are_pushed_whole(name, hub):
    folder = CARDS / name
    for file, text in UPDATE["generated_files"](name).items():
        assert (folder / file).read_text(encoding="utf-8") == text, "run: python model_cards/update.py"
    push_folder(folder, "me/shipped")
    pushed = hub.files("me/shipped")
    assert set(pushed) == {
        path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()
    }
    assert max(map(len, pushed.values())) <= 8e6
    card = ModelCard(pushed["README.md"].decode())
    assert len(set(re.findall(r"\(https://huggingface.co/(\S+?)\)", card.text))) >= 3
    # Several base models would declare a merge, and a repo without weights derives from none.
    adapter = json.loads(pushed.get("answerer/adapter_config.json", "null"))
    expected = ([adapter["base_model_name_or_path"]], "adapter") if adapter else (None, None)
    assert (card.data.base_model, card.data.get("base_model_relation")) == expected


def test_a_recipe_is_pushed_only_if_the_manifest_names_it(hub, tiny_pipeline, tmp_path):
    tiny_pipeline.save_pretrained(tmp_path)
    (tmp_path / "recipe.yaml").write_text("data: {train: private.xlsx}")
    push_folder(tmp_path, "me/qa")
    assert "recipe.yaml" not in hub.files("me/qa")


@pytest.mark.parametrize(
    "name", ["BertForMultipleChoice", "DebertaV2ForMultipleChoice", "DebertaV2ForSequenceClassification"]
)
def test_the_code_for_a_shared_context_gives_the_pipelines_score(name, tmp_path):
    head = {"num_labels": 1} if "Sequence" in name else {}
    scorer = with_settings(tiny_scorer(name, num_hidden_layers=3, **head), shared_context=True)
    save_pipeline([Answerer(scorer, for_both_kinds(AnswererRule()))], tmp_path)
    card = (tmp_path / "README.md").read_text(encoding="utf-8").replace(OWN_REPO, str(tmp_path))
    (scored,) = scorer.score([Request("A flood shut the mill.", "Why did it close?", ("A flood",), True)])
    assert run_snippets(card)[-1]["logits"].item() == pytest.approx(scored.logits[0], abs=1e-4)
