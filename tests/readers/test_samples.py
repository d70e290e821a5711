import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from stages import InputError, read_questions

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", [name for name in EXPECTED if "questions" in EXPECTED[name]])
def test_sample_is_read_whatever_its_name(name, read):
    rows = [question.to_dict() for question in read((SAMPLES / name).read_bytes())]
    assert [row.pop("id") for row in rows] == [str(number + 1) for number in range(len(rows))]
    assert rows == EXPECTED[name]["questions"]


@pytest.mark.parametrize("name", [name for name in EXPECTED if "refused" in EXPECTED[name]])
def test_sample_is_refused(name):
    with pytest.raises(InputError) as refusal:
        read_questions(SAMPLES / name)
    for pattern in [name, *EXPECTED[name]["refused"]]:
        assert re.search(pattern, str(refusal.value), re.IGNORECASE)


def test_importing_the_readers_loads_no_heavy_library():
    heavy = "torch numpy pyarrow openpyxl pypdf docx bs4 nupunkt huggingface_hub"
    code = f"import sys, stages.readers; print(set({heavy!r}.split()) & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
