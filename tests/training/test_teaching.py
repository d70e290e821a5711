"""Training a seq2seq model, on a mix of data sets, at mixed lengths, and from a teacher."""

import json
from collections import Counter

import pytest
import torch
from loopback_chat import LoopbackChat
from tiny_models import tiny_checkpoint, tiny_scorer
from training.training_kit import EXAMPLES, examples, manifest, train, weights, write_rows

from stages import Pipeline, read_questions
from stages.scorers.local.prompts import PromptBuilder
from stages.scorers.local.training_step import candidate_logits
from stages.scorers.local.weights import save_checkpoint
from stages.scorers.protocol import Request
from stages.training import passing
from stages.training.trainer import Collator

ANSWERER = "smoke --skip filter eliminator --max_steps 1 --max_held_out 6"


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    """Like Flan-T5, it has output embeddings of its own."""
    folder, checkpoint = tmp_path_factory.mktemp("t5"), tiny_checkpoint("T5ForConditionalGeneration")
    checkpoint.model.lm_head.weight = torch.nn.Parameter(checkpoint.model.lm_head.weight.flip(0))
    save_checkpoint(checkpoint, folder)
    return folder


def without_keys(rows):
    return [{name: value for name, value in row.items() if name != "answers"} for row in rows]


@pytest.mark.parametrize("tokens_per_pass", [None, 100])
def test_a_seq2seq_model_is_trained_on_the_logits_that_it_answers_with(tokens_per_pass):
    scorer = tiny_scorer("T5ForConditionalGeneration")
    requests = [
        Request("a flood closed the mill", "why", ("a flood", "fire", "winter"), False),
        Request("the baker", "who", ("the baker", "the town"), True),
        Request("bread", "what", tuple("abcdefgh"), False),  # too many to list
    ]
    rows = [vars(request) | {"labels": [0, 1] if request.multi else [0]} for request in requests]
    batch = Collator(PromptBuilder(scorer.checkpoint.tokenizer, scorer.settings))(rows)
    del batch["sizes"], batch["labels"]
    model = scorer.checkpoint.model
    with torch.no_grad():
        trained = candidate_logits(model, model, batch, scorer.settings, tokens_per_pass)
    answered = [logit for scores in scorer.score(requests) for logit in scores.logits]
    assert trained.tolist() == pytest.approx(answered, abs=1e-4)


@pytest.mark.filterwarnings("error:.*no longer tied")
def test_one_adapter_on_t5_serves_two_stages(t5, trainers, tmp_path):
    flags = "--skip filter --lora --answerer.same_model --max_steps 2 --warmup_steps 0 --max_held_out 6"
    assert train("smoke", flags, "--model", t5, "--output_dir", tmp_path) == 0
    assert len(trainers) == 1
    saved = manifest(tmp_path)
    assert saved["eliminator"]["model"] == saved["answerer"]["model"]
    adapted = json.loads((tmp_path / "answerer/adapter_config.json").read_text())["target_modules"]
    assert adapted and not any("decoder" in name for name in adapted)
    taught, plain = Pipeline.from_pretrained(tmp_path), Pipeline.from_stages(answerer=t5)
    assert taught.eliminator.scorer is taught.answerer.scorer
    request = [Request("a flood", "why", ("a flood", "fire"), False)]
    assert taught.answerer.scorer.score(request) != plain.answerer.scorer.score(request)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "training a filter takes an encoder"),
        ("--skip filter --answerer.shared_context", "training shared_context takes an encoder"),
        ("--skip filter eliminator --answerer.same_model", "same_model takes the eliminator's"),
        ("--skip filter --answerer.evidence_tokens 9 --answerer.context_tokens 9", "keep one"),
    ],
)
def test_what_cannot_be_trained_is_refused(flags, message, t5, tmp_path, capsys):
    assert train("smoke", flags, "--model", t5, "--output_dir", tmp_path / "out") == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(("cap", "expected"), [("40", (10, 30)), ("null", (8, 24)), ("5000", (20, 60))])
def test_each_data_set_of_a_mix_gives_its_share(cap, expected, trainers, tmp_path):
    own = write_rows(tmp_path / "own.jsonl", examples(multi=False)[: 8 if cap == "null" else 20])
    held = examples(multi=False)[-4:]
    other = [{"question": f"Other {n}?", "options": ["a", "b"], "answers": [0]} for n in range(5)]
    other += [row | {"context": " ".join(row["context"]), "evidence": None, "id": None} for row in held]
    other += [row | {"context": None, "evidence": None, "id": None} for row in held]
    mix = json.dumps([{"train": str(write_rows(tmp_path / "other.jsonl", other + held)), "weight": 3}])
    data = [
        "--train",
        own,
        "--held_out",
        write_rows(tmp_path / "held.jsonl", held),
        "--mix",
        mix.replace(" ", ""),
    ]
    assert train(ANSWERER, *data, f"--max_examples {cap} --output_dir", tmp_path / "out") == 0
    drawn = Counter(row["question"].startswith("Other") for row in trainers[0].train_dataset)
    assert (drawn[False], drawn[True]) == expected
    assert manifest(tmp_path / "out")["answerer"]["facts"]["datasets"] == ["own.jsonl", "other.jsonl"]


def test_questions_are_read_at_mixed_lengths_from_the_top_of_the_filters_ranking(
    tiny_pipeline, tiny_pipeline_dir, trainers, tmp_path
):
    flags = "--skip eliminator --max_steps 1 --max_held_out 6 --answerer.context_tokens [1,400]"
    assert train("smoke", flags, "--filter", tiny_pipeline_dir, "--output_dir", tmp_path) == 0
    questions = read_questions(EXAMPLES)
    best = {
        (question.question, max(result.evidence, key=lambda own: own.score).text)
        for question, result in zip(questions, tiny_pipeline.predict(questions), strict=True)
    }
    read = {(row["question"], row["context"]) for row in trainers[0].train_dataset}
    short = {pair for pair in read if pair[1].count(".") == 1}
    assert short <= best
    assert 0.3 < len(short) / len(read) < 0.7


def test_a_teachers_scores_are_blended_with_the_keys_and_computed_once(
    tiny_pipeline, tiny_pipeline_dir, trainers, tmp_path, monkeypatch
):
    rows = examples(count=30)
    quiz = write_rows(tmp_path / "quiz.jsonl", rows[:15] + without_keys(rows[15:]))
    command = [ANSWERER, "--train", quiz, "--teacher", tiny_pipeline_dir, "--cache_dir", tmp_path / "cache"]
    assert train(*command, "--teacher.weight 0.25 --output_dir", tmp_path / "first") == 0
    wanted = {}
    for number, (row, result) in enumerate(zip(rows, tiny_pipeline.predict(rows), strict=True)):
        for index, option in enumerate(result.options):
            share = 0.25 if number < 15 else 1
            target = share * option.score + (1 - share) * (index in row["answers"])
            wanted[row["question"], " ".join(row["context"]), option.text] = target
    dataset = trainers[0].train_dataset
    for row in dataset:
        own = [wanted[row["question"], row["context"], text] for text in row["candidates"]]
        assert row["targets"] == pytest.approx(own, abs=1e-3)
    assert len({(row["question"], row["context"]) for row in dataset}) > 20
    assert "teacher" in (tmp_path / "first/README.md").read_text()

    scored, score = [], passing._score
    monkeypatch.setattr(
        passing, "_score", lambda stage, chunk: scored.append(stage.role) or score(stage, chunk)
    )
    assert train(*command, "--teacher.temperature 2 --output_dir", tmp_path / "second") == 0
    assert not {"filter", "eliminator"} & set(scored)  # only the teacher has these


def test_a_server_teaches_a_local_model_from_questions_without_keys(
    tiny_pipeline, trainers, tmp_path, capsys
):
    Pipeline(tiny_pipeline.filter, None, tiny_pipeline.answerer).save_pretrained(small := tmp_path / "small")
    quiz = write_rows(tmp_path / "quiz.jsonl", without_keys(examples(multi=False, count=24)))
    out = tmp_path / "out"
    with LoopbackChat() as server:
        teacher = ["--teacher.pipeline", small, "--teacher", server.source]
        assert train(ANSWERER, "--train", quiz, *teacher, "--output_dir", out) == 0
        assert 0 < len(server.prompts) == len(set(server.prompts))
    assert "held-out-keyed-by-teacher" in capsys.readouterr().out
    assert "agreement with its teacher" in (out / "README.md").read_text()
    assert all(sum(row["targets"]) == pytest.approx(1) for row in trainers[0].train_dataset)
    assert not any(b"127.0.0.1" in path.read_bytes() for path in out.rglob("*") if path.is_file())


def test_a_printed_recipe_asks_for_its_teachers_server_again(tmp_path, capsys):
    assert train("smoke --teacher http://127.0.0.1:9/v1#reader --print_recipe") == 0
    (again := tmp_path / "again.yaml").write_text(capsys.readouterr().out)
    assert "127.0.0.1" not in again.read_text()
    assert train(again, "--output_dir", tmp_path / "out") == 2
    assert train("smoke --teacher.weight 0.3 --output_dir", tmp_path / "out") == 2
    assert capsys.readouterr().err.count("--teacher") == 2


def test_the_scripts_run_a_taught_recipe_one_by_one_on_hardly_any_keys(tiny_pipeline_dir, trainers, tmp_path):
    rows = examples(multi=False, count=24)
    quiz = write_rows(tmp_path / "quiz.jsonl", rows[:1] + without_keys(rows[1:]))
    command = ["smoke --skip filter --max_steps 1 --train", quiz, "--teacher", tiny_pipeline_dir]
    assert train(*command, "--output_dir", tmp_path / "first", alone="eliminator") == 0
    earlier = ["--eliminator", tmp_path / "first", "--same_model"]
    assert train(*command, *earlier, "--output_dir", tmp_path / "second", alone="answerer") == 0
    assert len(trainers) == 1
    assert manifest(tmp_path / "second")["answerer"]["facts"]["held_out_examples"] >= 6


def test_a_recipe_cannot_name_a_server_as_its_teacher(tmp_path, capsys):
    (recipe := tmp_path / "mine.yaml").write_text("extends: smoke\nteacher: http://127.0.0.1:9/v1#reader\n")
    assert train(recipe, "--output_dir", tmp_path / "out") == 2
    assert "give it as --teacher" in capsys.readouterr().err


def test_without_a_teacher_every_question_needs_its_key(tmp_path, capsys):
    quiz = write_rows(tmp_path / "quiz.jsonl", without_keys(examples(count=12)))
    assert train(ANSWERER, "--train", quiz, "--output_dir", tmp_path / "out") == 2
    assert "12 of 12 questions have no key" in capsys.readouterr().err


@pytest.fixture(scope="module")
def first_round(backbone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first-round")
    assert train(ANSWERER, "--lora --warmup_steps 0 --model", backbone, "--output_dir", folder) == 0
    return folder


def test_a_second_round_starts_from_the_first_ones_adapter_and_head(first_round, backbone, tmp_path):
    flags = ["--learning_rate 0 --seed 7 --lora.start_from", first_round / "answerer", "--model", backbone]
    assert train(ANSWERER, *flags, "--output_dir", tmp_path) == 0
    assert weights(tmp_path) == weights(first_round)
    assert any("lora_B" in name and any(tensor) for name, tensor in weights(tmp_path).items())
    assert "earlier adapter" in (tmp_path / "README.md").read_text()
    assert str(first_round) not in (tmp_path / "stages.json").read_text()


@pytest.mark.parametrize(
    ("part", "flags", "message"),
    [
        (".", "", "holds no adapter"),
        ("answerer", "--lora.rank 2", "differs in its rank"),
        ("answerer", "--lora.alpha 5", "differs in its alpha"),
        ("answerer", "--lora.top_layers 1", "differs in its targets"),
        ("answerer", "--answerer.model tiny", "differs in its model"),
    ],
)
def test_an_adapter_of_another_shape_is_refused(
    part, flags, message, first_round, backbone, tmp_path, capsys
):
    start = ["--lora.start_from", first_round / part, "--model", backbone]
    assert train(ANSWERER, *start, flags, "--output_dir", tmp_path) == 2
    assert message in " ".join(capsys.readouterr().err.split())
