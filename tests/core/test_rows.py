import os
import signal
import sys

import datasets
import pandas as pd
import pytest
import torch
from command_tools import quiz_rows, write_rows

from stages import Context, InputError, Pipeline, Question, check, evaluate, read_questions
from stages.readers.rows import as_questions

TABLE = {
    "Question": ["Why did the mill close?", "What did the baker make?", "Is the river wet?"],
    "Option A": ["fire", "bread", "yes"],
    "Option B": ["flood", "wheels", "no"],
    "Option C": ["debt", "roads", None],
    "Correct answer": ["B", "A", "A"],
    "Passage": ["A flood shut it.", "He made bread.", None],
}
HUB = [
    {
        "id": "x",
        "question": "Why?",
        "choices": {"text": ["fire", "flood"], "label": ["A", "B"]},
        "answerKey": "B",
    }
]
SHAPES = {
    "dicts": list,
    "generator": iter,
    "frame": pd.DataFrame,
    "frame of arrays": lambda rows: datasets.Dataset.from_list(rows).to_pandas(),
    "nullable frame": lambda rows: pd.DataFrame(rows).convert_dtypes(),
    "dataset": datasets.Dataset.from_list,
    "formatted dataset": lambda rows: datasets.Dataset.from_list(rows).with_format("pandas"),
    "stream": lambda rows: datasets.Dataset.from_list(rows).to_iterable_dataset(),
    "batch": lambda rows: datasets.Dataset.from_list(rows)[:],
}


class Overlap:
    def score(self, requests):
        return [[8.0 * (option in r.context) for option in r.candidates] for r in requests]


def table_rows():
    return [dict(zip(TABLE, row, strict=True)) for row in zip(*TABLE.values(), strict=True)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rows", [quiz_rows(7), table_rows(), HUB], ids=["ours", "table", "hub"])
def test_rows_are_read_as_their_file_is(rows, shape, tmp_path):
    assert list(as_questions(SHAPES[shape](rows))) == read_questions(write_rows(tmp_path / "q.jsonl", rows))


def test_predict_evaluate_and_check_take_a_frame():
    frame = pd.DataFrame(TABLE, index=pd.Index(["m", "b", "r"], name="id"))
    results = list(Pipeline.from_stages(answerer=Overlap()).predict(frame))
    assert [(result.id, result.answers) for result in results] == [("m", [1]), ("b", [0]), ("r", [0])]
    assert evaluate(frame, results)["accuracy"] == 1
    assert {flag.id for flag in check(frame, results)} == {"m", "b", "r"}


def test_a_bad_key_stops_only_the_scoring():
    rows = table_rows()
    rows[0]["Correct answer"] = "F"
    results = list(Pipeline.from_stages(answerer=Overlap()).predict(rows))
    assert results[0].answers == [1]
    with pytest.raises(InputError, match=r"row 1: .*'F'"):
        evaluate(rows, results)


def test_questions_still_stream():
    def endless():
        while True:
            yield Question("Why?", ["fire", "flood"], "A flood.")

    assert next(Pipeline.from_stages(answerer=Overlap()).predict(endless())).answers == [1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            pd.DataFrame({"Ask": ["Why?"], "A": ["x"], "B": ["y"]}),
            r"(?s)row 1: .*read_questions\(rows, columns",
        ),
        (pd.DataFrame([["Why?", "x", "y"]], columns=["question", "A", "A"]), "two columns are called 'A'"),
        ([*HUB, {"question": "Discuss.", "type": "essay"}], "row 2: this is a question of type 'essay'"),
        (datasets.DatasetDict(dev=datasets.Dataset.from_list(HUB)), r"splits \(dev\)"),
        ("quiz.csv", "read a file with read_questions"),
    ],
)
def test_rows_that_cannot_be_read_are_explained(rows, message):
    with pytest.raises(InputError, match=message):
        as_questions(rows)


def test_an_empty_frame_has_no_questions():
    assert list(as_questions(pd.DataFrame(TABLE).iloc[:0])) == []


@pytest.fixture
def busy_threads():
    """A pool of threads that has run is what hangs a forked child. The alarm ends such a test."""
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    torch.ones(512, 512) @ torch.ones(512, 512)
    handler = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the processes hang"))
    signal.alarm(180)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, handler)
    torch.set_num_threads(threads)


@pytest.mark.skipif(sys.platform == "win32", reason="there is no alarm to end a hang")
def test_dataset_map_answers_in_other_processes(
    tiny_pipeline_dir, busy_threads, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    qa = Pipeline.from_pretrained(tiny_pipeline_dir, backend="int8")
    book = Context.from_text(" ".join(f"The mill number {n} closed in the flood." for n in range(60)))
    rows = datasets.Dataset.from_list(quiz_rows(4)).remove_columns(["context", "evidence"])
    alone = [result.confidence for result in qa.predict(rows, context=book)]

    def answer(batch):
        confidences = [result.confidence for result in qa.predict(batch, context=book)]
        return {"confidence": confidences, "process": [os.getpid()] * len(confidences)}

    mapped = rows.map(answer, batched=True, num_proc=2)
    assert list(mapped["confidence"]) == pytest.approx(alone, abs=1e-3)
    assert os.getpid() not in mapped["process"]
    assert "couldn't be hashed" not in caplog.text


def test_an_empty_cell_does_not_turn_whole_numbers_into_decimals():
    frame = pd.DataFrame(
        {
            "id": [10, None],
            "question": ["When?", "How much?"],
            "A": [1, 2],
            "B": [2.5, 3.0],
            "C": [1990, None],
        }
    )
    assert [(q.id, q.options) for q in as_questions(frame)] == [
        ("10", ["1", "2.5", "1990"]),
        ("2", ["2", "3.0"]),
    ]


def test_one_row_of_a_frame_is_a_question_and_an_id_may_be_a_level_of_the_index():
    frame = pd.DataFrame(TABLE | {"id": ["m", "b", "r"], "part": [1, 1, 2]})
    assert list(as_questions(frame.iloc[0])) == list(as_questions(frame))[:1]
    assert [question.id for question in as_questions(frame.set_index(["part", "id"]))] == ["m", "b", "r"]
