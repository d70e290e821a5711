"""The page in Chromium, against tiny models."""

import csv
import os
import re
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from stages.demo.examples import EXAMPLES, FILTER_THRESHOLD

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = 60_000
MARKUP = "<script>window.ran=1</script><img src=x onerror=window.ran=1> ${window.ran=1} {{value}}"
QUIZ = """question,A,B,C,answer
Why did the mill close?,A flood,A fire,The winter,A
Who closed <b>it</b>?,The baker,The town,The river,F
"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser, app):
    """Opens the page as a new visitor. No page may fail in a script or ask another host for anything."""
    faults, pages = [], []

    def keep_local(route):
        faults.append(route.request.url)
        route.abort()

    def open_page(**options):
        page = browser.new_page(**options)
        pages.append(page)
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.route(re.compile(f"^(?!{re.escape(app.local_url)})http"), keep_local)
        page.goto(app.local_url)
        expect(page.locator(".verdict")).to_be_visible()
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def upload(page, picker, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content.encode()}
    page.locator(f"#{picker} input").set_input_files(file)
    expect(page.locator(f"#{picker} b")).to_have_text(name)


def test_each_example_shows_what_the_pipeline_decides(visit, tiny_pipeline):
    page = visit(viewport={"width": 390, "height": 800})
    for example in reversed(EXAMPLES):
        result = tiny_pipeline(
            example.question,
            example.options,
            example.passage,
            multi=example.multi,
            thresholds={"filter": FILTER_THRESHOLD},
        )

        def having(status, result=result):
            return [option.text for option in result.options if option.status == status]

        press(page, example.title)

        expect(page.locator(".chosen bdi")).to_have_text(having("selected"))
        expect(page.locator("#eliminator s")).to_have_text(having("eliminated"))
        expect(page.locator("#filter mark")).to_contain_text([sentence.text for sentence in result.evidence])
        expect(page.locator("#filter mark")).to_have_count(len(result.evidence))
        expect(page.locator(".cost")).to_have_text([re.compile(r"Read .* tokens · [\d.]+\sm?s")] * 3)
        expect(page.locator("#answerer input[type=range]")).to_be_visible(visible=example.multi)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_switches_sliders_and_the_pipeline_are_one_visitors_own(visit):
    page, other = visit(), visit()
    assert page.locator("#filter mark").count() > 1

    page.get_by_label("Use the eliminator").uncheck()
    expect(page.locator("#eliminator")).to_contain_text("Skipped")
    expect(page.locator("#answerer li")).to_have_count(len(EXAMPLES[0].options))
    page.locator("#filter input[type=number]").fill("1")
    page.locator("#filter input[type=number]").blur()
    expect(page.locator("#filter mark")).to_have_count(1)

    other.get_by_label("Options, one").fill("\n".join([*EXAMPLES[0].options, "?"]))
    press(other, "Answer")
    expect(other.locator("#eliminator li")).to_have_count(len(EXAMPLES[0].options) + 1)
    expect(other.locator("#filter mark")).not_to_have_count(1)

    other.get_by_label("Pipeline").first.click()
    other.get_by_role("option", name="answerer alone").click()
    expect(other.get_by_label("Use the filter")).to_be_disabled()
    expect(other.locator("#filter")).to_contain_text("This pipeline has no filter")


def test_bad_input_is_explained_and_a_visitors_text_stays_text(visit, server_temp):
    page = visit()
    page.get_by_label("Question", exact=True).fill(" ")
    expect(page.locator("#filter input[type=number]")).to_have_value("0")  # no longer the examples'
    press(page, "Answer")
    expect(page.get_by_role("alert")).to_have_text("the question has no text; write the question")
    expect(page.locator(".verdict, mark")).to_have_count(0)

    page.get_by_label("Question", exact=True).fill(MARKUP)
    page.get_by_label("Passage").fill(MARKUP)
    page.get_by_label("Options, one").fill(f"{MARKUP}\nno")
    press(page, "Answer")
    expect(page.locator("#filter mark").first).to_contain_text(MARKUP)
    expect(page.locator("#eliminator li").first).to_contain_text(MARKUP)

    upload(page, "document", "<img src=x onerror=window.ran=1>${window.ran=1}.pdf", "not a PDF")
    press(page, "Answer")
    expect(page.get_by_role("alert")).to_contain_text(".pdf: this is not a readable PDF")
    assert page.evaluate("window.ran") is None

    upload(page, "document", "large.txt", "x" * 5_000_001)
    press(page, "Answer")
    expect(page.get_by_role("alert")).to_contain_text("large.txt: this demo takes files of up to 5 MB")

    upload(page, "document", "book.txt", " ".join(f"The filler is number {n}." for n in range(500)))
    press(page, "Answer")
    expect(page.locator("#filter")).to_contain_text(re.compile(r"Showing \d\d of 500 sentences"))
    assert not [path for path in server_temp.rglob("*") if path.is_file()]

    page.locator("#document").get_by_label("Remove the file").click()
    press(page, "Answer")
    expect(page.locator("#filter mark").first).to_contain_text(MARKUP)


def test_a_document_ends_the_examples_threshold(visit):
    page = visit()
    threshold = page.locator("#filter input[type=number]")
    expect(threshold).to_have_value(str(FILTER_THRESHOLD))
    upload(page, "document", "notes.txt", "The flood closed the mill.")
    expect(threshold).to_have_value("0")

    press(page, EXAMPLES[1].title)
    expect(page.locator(".asked")).to_have_text(EXAMPLES[1].question)
    expect(page.locator("#document b")).to_have_text("Or use a document")
    expect(threshold).to_have_value(str(FILTER_THRESHOLD))


def test_a_quiz_is_checked_with_progress_and_its_report_downloads(
    visit, server_temp, tiny_pipeline, monkeypatch
):
    page = visit()
    page.get_by_role("tab", name="Check a quiz").click()
    upload(page, "quiz", "week 1.csv", QUIZ)
    upload(page, "source", "notes.md", "# Mill\n\nThe flood closed the mill.")
    may_answer, run = threading.Event(), tiny_pipeline.answerer.run
    monkeypatch.setattr(
        tiny_pipeline.answerer, "run", lambda *a: may_answer.wait(PATIENCE_MS / 1000) and run(*a)
    )

    press(page, "Check the quiz")
    expect(page.locator("#report")).to_contain_text("Answering question 1 of 2")
    may_answer.set()

    first = page.locator(".flag").first
    expect(first).to_contain_text("2. Who closed <b>it</b>?")
    expect(first.locator("blockquote").last).to_contain_text("The flood closed the mill. notes.md")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.suggested_filename == "flags.csv"
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == ["2", "1"]
    assert rows[0]["reasons"] == first.locator(".reason").inner_text()
    assert not [path for path in server_temp.rglob("*.*") if path.is_file()]

    may_answer.clear()
    press(page, "A sample quiz with planted faults")
    expect(page.locator("#report")).to_contain_text("Answering question 1 of 6")
    press(page, "Stop")
    expect(page.locator("#report .empty")).to_be_visible()
    may_answer.set()
    press(page, "Check the quiz")
    expect(page.locator(".tally")).to_contain_text("of 6 questions flagged")
