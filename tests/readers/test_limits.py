import gzip
import json

import pytest

from stages import InputError, limits, read_questions


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"options": ["x"] * (limits.MAX_OPTIONS + 1)}, "201 options and the limit is 200"),
        ({"question": "x" * (limits.MAX_QUESTION_CHARS + 1)}, "the question has 100,001 characters"),
        ({"options": ["x", "x" * (limits.MAX_OPTION_CHARS + 1)]}, "option 2 has 50,001 characters"),
    ],
)
def test_oversized_question(change, message, read):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        read(json.dumps({"question": "Which?", "options": ["x", "y"]} | change))


@pytest.mark.parametrize("depth", [limits.MAX_NESTING + 1, 200_000])
def test_deep_nesting(depth, read):
    with pytest.raises(InputError, match="nested more than 32"):
        read("[" * depth + "]" * depth)


def test_too_many_columns(read):
    with pytest.raises(InputError, match="more than 1,000 columns"):
        read("question,A,B\n" + "x," * 2_000)


def test_large_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="the limit is 500 MB"):
        read_questions(tmp_path / "big.csv")


def test_unpacked_size(read, workbook, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 20_000)
    for data in (gzip.compress(b"x" * 30_000), workbook(Quiz=[["x" * 30_000]])):
        with pytest.raises(InputError, match="unpacks to"):
            read(data)


def test_missing_file_and_folder(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path, "x" * 5_000):
        with pytest.raises(InputError, match=r"check the path|name a file"):
            read_questions(path)
