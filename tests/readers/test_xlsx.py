from datetime import datetime, time, timedelta

import pytest

from stages import InputError

HEADER = ["Question", "A", "B", "Answer"]
ROW = ["Which is a fruit?", "Rope", "Pear", "B"]
SHOWN = [
    (0.1 + 0.2, "General", "0.3"),
    (0.00001, "General", "0.00001"),
    (0.25, "0%", "25%"),
    (0.125, "0.00%", "12.50%"),
    (7, "000", "007"),
    (2.5, "0.00", "2.50"),
    (2.5, "0", "3"),
    (-1234.5, '"$"#,##0.00_);("$"#,##0.00)', "-$1,234.50"),
    (12, "#,##0\\ [$€-407]", "12 €"),
    (3, '0" km"', "3 km"),
    (1.75, "# ?/?", "1 3/4"),
    (6.02e23, "0.00E+00", "6.02E+23"),
    (True, "General", "TRUE"),
    (datetime(1969, 7, 20), "mm-dd-yy", "1969-07-20"),
    (datetime(1969, 7, 20), "d mmmm yyyy", "20 July 1969"),
    (datetime(1969, 7, 20), "dd/mm/yyyy", "20/07/1969"),
    (datetime(1969, 7, 20), "yyyy-mm-dd h:mm:ss", "1969-07-20 0:00:00"),
    (time(14, 5), "h:mm AM/PM", "2:05 PM"),
    (timedelta(hours=26, minutes=3), "[h]:mm", "26:03"),
]


def test_typed_cells_read_as_they_are_shown_and_match_a_key_of_the_same_value(read, workbook):
    def format_cells(sheet):
        for row, (_, number_format, _) in enumerate(SHOWN, 2):
            sheet.cell(row, 3).number_format = sheet.cell(row, 4).number_format = number_format

    rows = [HEADER, *(["Which?", "other", value, value] for value, _, _ in SHOWN)]
    questions = read(workbook(format_cells, Quiz=rows))
    assert [(q.options[1], q.answers) for q in questions] == [(shown, [1]) for _, _, shown in SHOWN]


def test_every_sheet_with_questions_is_read_unless_one_is_named(read, workbook, notices):
    table = [["id", *HEADER], [1, *ROW]]
    data = workbook(Notes=[["Fill in the next sheets."]], One=table, Two=table)
    assert [question.id for question in read(data)] == ["One/1", "Two/1"]
    assert "'One', 'Two'" in notices[0] and "'Notes'" in notices[0]
    assert [question.id for question in read(data, sheet="two")] == ["1"]
    with pytest.raises(InputError, match="choose from 'Notes', 'One', 'Two'"):
        read(data, sheet="Three")


def test_passage_merged_over_rows_belongs_to_each(read, workbook):
    rows = [["Passage", *HEADER], ["Pears grow.", *ROW], [None, *ROW], [None, *ROW]]
    questions = read(workbook(lambda sheet: sheet.merge_cells("A2:A3"), Quiz=rows))
    assert [question.context for question in questions] == ["Pears grow.", "Pears grow.", None]


def test_error_and_uncomputed_formula_are_not_taken_for_options(read, workbook):
    rows = [[*HEADER, "C"], [*ROW, "#DIV/0!"], [*ROW, "=1+1"]]
    with pytest.raises(
        InputError, match=r"(?s)row 2: cell E2 holds the error.*row 3: cell E3 holds a formula"
    ):
        read(workbook(Quiz=rows))
