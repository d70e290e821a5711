"""Written quizzes are read by parsers that other people wrote from the formats' specifications."""

import io
import re
import zipfile
from pathlib import Path

import pytest
from lxml import etree
from pygiftparser import parser as gift
from pyslet import qtiv1
from pyslet.imscpv1p2 import ManifestDocument
from pyslet.qtiv1.common import MatText
from pyslet.qtiv1.item import Item
from pyslet.qtiv1.xml import QTIDocument

from stages import Question
from stages.readers import write_questions

QUIZ = [
    Question("Which {is} a fruit: 1 = 1?", ["Ro~pe", "Pe=ar #1", "é 字"], answers=[1], label="Fruit"),
    Question("Tick the metals.", ["Iron", "Wool", "Tin"], answers=[0, 2], multi=True),
]


def test_pygiftparser_reads_the_questions_and_their_credit(tmp_path):
    write_questions(path := tmp_path / "quiz.gift", QUIZ)
    for read, written in zip(gift.parse(path.read_text("utf-8")).questions, QUIZ, strict=True):
        options = read.answer.options
        assert read.text.removeprefix("[plain]") == written.question
        assert [option.text.replace("\\", "") for option in options] == written.options
        assert [at for at, option in enumerate(options) if option.percentage > 0] == written.answers


@pytest.fixture
def qti(tmp_path):
    """The quiz's XML, found by pyslet's reader of content packages."""
    more = [Question("Iron rusts.", ["True", "False"], "Iron <b>rusts</b>.\n\nTin does not.", answers=[0])]
    write_questions(tmp_path / "quiz.zip", QUIZ + more)
    with zipfile.ZipFile(tmp_path / "quiz.zip") as archive:
        (manifest := ManifestDocument()).read(src=io.BytesIO(archive.read("imsmanifest.xml")))
        (resource,) = manifest.root.Resources.Resource
        return archive.read(str(resource.File[0].href))


def test_pyslet_reads_the_items_and_their_options(qti):
    (document := QTIDocument()).read(src=io.BytesIO(qti))
    items = document.root.Assessment.SectionMixin[0].SectionItemMixin
    assert [type(item) for item in items] == [Item] * 4
    for item, written in zip(items, QUIZ, strict=False):
        texts = [text.get_value() for text in item.Presentation.find_children_depth_first(MatText)]
        assert texts == [written.question, *written.options]


def test_every_element_of_qti_has_the_content_that_the_specification_declares(qti):
    """pyslet quotes the element declarations of QTI 1.2's DTD."""
    source = "".join(path.read_text("utf-8") for path in Path(qtiv1.__file__).parent.glob("*.py"))
    source = re.sub(r"([?*])\n\s*(?=[\w(])", r"\1,", source)  # it leaves out some commas at the ends of lines
    declared = {match[1]: match[0] for match in re.finditer(r"<!ELEMENT\s+(\w+)[^<>]*>", source)}
    root = etree.fromstring(re.sub(rb' xmlns="[^"]*"', b"", qti))
    for element in root.iter():
        element.attrib.clear()
    grammar = etree.DTD(io.StringIO("".join(declared[tag] for tag in {own.tag for own in root.iter()})))
    assert grammar.validate(root), grammar.error_log
    root.find(".//item").append(etree.Element("presentation"))
    assert not grammar.validate(root)
