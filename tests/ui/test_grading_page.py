"""The grading page, in a real browser."""

import json

import pytest
from desks import Desk, button, click, hold_back, ready
from pages import expect_in_view, served
from playwright.sync_api import expect
from test_grading import OURS, SYSTEMS, THEIRS, birds, drawn, report, shares
from tiny import write_jsonl

from rast.ui.grading.page import build
from rast.ui.grading.sitting import Sitting

TIE = sorted(SYSTEMS)


class GradingDesk(Desk):
    def app(self, **options):
        return build(Sitting(drawn(self.path, **options)))

    def grades(self):
        """In the order of the page."""
        grades = drawn(self.path)
        return [(grades.answer(index) or {}).get("better") for index in grades.differing]


@pytest.fixture
def desk(browser, tmp_path):
    with GradingDesk(browser, write_jsonl(tmp_path / "rows.jsonl", birds(4, equal=1))) as desk:
        yield desk


def side(page, system):
    """The name of the button that prefers the system."""
    is_first = (page.locator(".rewrite").first.inner_text() == "Count them.") == (system == THEIRS)
    return "A is better" if is_first else "B is better"


def do(page, *names):
    for name in names:
        click(page, side(page, name) if name in SYSTEMS else name)
        ready(page)


def test_grading_is_blind_shows_text_as_text_and_resumes_after_a_kill(rast, desk, tmp_path):
    text = "<img src=x> **西安** $x$ &amp;"
    rows = [row | {"context": [text], "ours": f"{text} {row['id']}"} for row in birds(2)]
    with served(
        "-m", "rast", "grade", write_jsonl(desk.path, rows), "--model", OURS, "--compare", THEIRS, cwd=tmp_path
    ) as url:
        page = desk.visit(url)
        expect(page.locator(".context p")).to_have_text(text)
        expect(page.locator(".rewrite", has_text=text)).to_have_count(1)
        with page.expect_response("**/save") as response:
            do(page, OURS)
        assert not any(system in response.value.text() + page.content() for system in SYSTEMS)
    page = desk.visit(desk.serve())
    expect(page.locator("#status")).to_contain_text("1 of 2 graded")
    page.keyboard.press("=")
    expect(page.locator("#status")).to_contain_text("all are done")
    assert shares(json.loads(report(rast, desk.path).out)["graded"]) == [2, 50, 50, 0]


@pytest.mark.parametrize("servers", [1, 2])
def test_two_people_get_different_rows_and_replace_no_grade_unwarned(desk, servers):
    urls = [desk.serve() for _ in range(servers)]
    ann, bob = desk.visit(urls[0]), desk.visit(urls[-1])
    do(ann, OURS)
    do(bob, THEIRS)
    expect(bob.locator("#taken")).to_be_visible()
    do(ann, OURS)
    do(bob, "Tie")
    expect(bob.locator("#error")).to_contain_text("Not saved. Someone else has graded")
    assert desk.grades() == [[OURS], [THEIRS], [OURS]]
    do(bob, "Tie")
    do(ann, "Undo")
    expect(ann.locator("#error")).to_contain_text("Someone else has graded")
    assert desk.grades()[2] == TIE
    do(bob, "Undo")
    assert desk.grades() == [[OURS], [THEIRS], [OURS]]


def test_a_second_click_does_not_grade_the_next_row(desk):
    page = desk.visit(desk.serve())
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    held = hold_back(page, "save")
    button(page, "Tie").dblclick(force=True)
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    expect(page.locator("#status")).to_contain_text("1 of 3")
    page.clock.run_for(400)
    button(page, "Tie").click(force=True)
    page.keyboard.press("1")
    page.clock.run_for(400)
    ready(page)
    assert (len(held), desk.grades()) == (1, [TIE, None, None])


def test_back_shows_a_grade_and_undo_takes_each_back(desk):
    page = desk.visit(desk.serve())
    first = page.locator("#status").inner_text()
    do(page, OURS, "Skip", "Back", "Back")
    expect(page.locator("[aria-pressed=true]")).to_contain_text(side(page, OURS))
    do(page, THEIRS, "Tie")
    assert desk.grades() == [[THEIRS], TIE, None]
    page.reload()
    do(page, "Undo", "Undo")
    assert desk.grades() == [[OURS], None, None]
    page.keyboard.press("Control+z")
    expect(page.locator("#status")).to_have_text(first)
    ready(page)
    assert desk.grades() == [None] * 3
    page.get_by_label("Go to row").press_sequentially("1\n")
    expect(page.locator("#error")).to_contain_text("nothing to do for row 1")


def test_an_open_page_grades_what_it_shows_after_a_restart(desk):
    page = desk.visit(url := desk.serve())
    desk.servers.close()
    do(page, OURS)
    expect(page.locator("#error")).to_contain_text("Not saved. The server does not answer")
    index, pair = next((index, pair) for index, pair in drawn(desk.path).pairs.items() if index)
    desk.restart(url, seed=next(n for n in range(99) if [*drawn(desk.path, seed=n).pairs[index]] != [*pair]))
    do(page, OURS, "Back")
    assert desk.grades() == [[OURS], None, None]
    write_jsonl(desk.path, [row | {"ours": "Count owls."} for row in birds(4)])
    desk.restart(url)
    do(page, "Tie")
    expect(page.locator("#error")).to_contain_text("A rewrite has changed")
    page.reload()
    expect(page.locator("#warning")).to_contain_text("Grade it again")
    assert desk.grades() == [None] * 4


def test_a_long_answer_leaves_the_rewrites_and_the_choices_in_view(desk):
    answer = "\n\n".join(["Some thirteen ordinary words make up each sentence of this rather long answer. " * 4] * 5)
    turns = [{"role": "user", "content": "Show kites"}, {"role": "assistant", "content": answer}] * 5
    write_jsonl(desk.path, [birds(1)[0] | {"context": turns}])
    page = desk.visit(desk.serve())
    parts = (page.locator(name) for name in ("#utterance", "#choices", "#undo"))
    expect_in_view(page.locator(".context p").last, *page.locator(".rewrite").all(), *parts)
    assert page.locator(".speaker").all_text_contents() == ["User", "Assistant"] * 5
