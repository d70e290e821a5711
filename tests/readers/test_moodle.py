import pytest

from stages import InputError


def brief(questions):
    return [(q.question, q.options, q.answers) for q in questions]


def test_aiken_as_people_type_it(read, notices):
    text = """Week 2

A. Lincoln was, by trade,
which of these?
a. A lawyer
who travelled
(b) A miller
Correct answer: a
Explanation: he studied law.
Which article comes before "owl"?
A.an

B.a
ANSWER: A
Describe the mill.

Which floats?
A) Lead
*B) Cork
E. coli is a
A) germ
B) gem"""
    assert brief(read(text)) == [
        ("A. Lincoln was, by trade,\nwhich of these?", ["A lawyer who travelled", "A miller"], [0]),
        ('Which article comes before "owl"?', ["an", "a"], [0]),
        ("Which floats?", ["Lead", "Cork"], [1]),
        ("E. coli is a", ["germ", "gem"], None),
    ]
    assert "line 1: 'Week 2'" in notices[0] and "line 15: 'Describe the mill.'" in notices[1]


def test_aiken_with_several_keys_is_select_all(read):
    [question] = read("Which?\nA. x\nB. y\nC. z\nANSWER: A, C")
    assert (question.answers, question.multi) == ([0, 2], True)


def test_bad_aiken_questions_are_reported_by_line(read):
    with pytest.raises(InputError, match=r"(?s)line 1: the key 'C'.*line 6: the options are lettered A, C"):
        read("One?\nA. x\nB. y\nANSWER: C\n\nTwo?\nA. x\nC. y\nANSWER: A")


@pytest.mark.parametrize(
    ("text", "expected", "multi"),
    [
        (
            "Bees collect {~sand =nectar} in May.",
            ("Bees collect _____ in May.", ["sand", "nectar"], [1]),
            False,
        ),
        ("Lead floats.{FALSE#No#Yes}", ("Lead floats.", ["True", "False"], [1]), False),
        ("Which?{=x#Good ~%50%y#Nearly ~z ####Note}", ("Which?", ["x", "y", "z"], [0]), False),
        ("Which?{~%100%x ~y}", ("Which?", ["x", "y"], [0]), False),
        ("Which?{~%33.3%x ~%-100%y ~%66.7%z}", ("Which?", ["x", "y", "z"], [0, 2]), True),
        (r"::a\:b::Is \{1\} a\\b\nset?{=\#1 ~50%}", ("Is {1} a\\b\nset?", ["#1", "50%"], [0]), False),
        ("::T::[html]<p>Is 1 &lt; 2?</p>{=<b>Yes</b> ~No}", ("Is 1 < 2?", ["Yes", "No"], [0]), False),
        (
            "::T::\nWhich\nholds? {\n~1 = 2 # no, 1=1\n\n=x=x\n}",
            ("Which holds?", ["1 = 2", "x=x"], [1]),
            False,
        ),
        ("[markdown]Which?{=x ~y}", ("Which?", ["x", "y"], [0]), False),
    ],
)
def test_gift(text, expected, multi, read):
    questions = read(text)
    assert (brief(questions), questions[0].multi) == ([expected], multi)


def test_other_kinds_of_gift_question_are_skipped_with_a_notice(read, notices):
    text = "Discuss.{}\n\nMatch.{=a -> b =c -> d}\n\nWhen?{#1822:1}\n\nWho?{=Ada =Bo}\n\nOne?{=x ~y}\nTwo?{T}"
    assert [question.question for question in read(text)] == ["One?", "Two?"]
    for message, kind in zip(notices, ["essay", "matching", "numerical", "short-answer"], strict=True):
        assert kind in message


def test_unclosed_gift_question_does_not_swallow_the_next(read):
    text = "One?{=x ~y\n\nTwo?{=x ~y}"
    with pytest.raises(InputError, match="line 1: the answers need one"):
        read(text)
    assert [question.question for question in read(text, skip_invalid=True)] == ["Two?"]
