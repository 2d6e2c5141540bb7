"""The labelling page, in a real browser."""

import pytest
from desks import Desk, button, click, hold_back, ready
from pages import expect_in_view, served
from playwright.sync_api import expect
from tiny import read_jsonl, write_jsonl

from rast import Edit, Piece, RewriteResult
from rast.data.files import FileOptions
from rast.ui.annotation.page import build
from rast.ui.annotation.sitting import Sitting
from rast.ui.annotation.store import Store

BIRDS = ["kites", "owls", "larks", "wrens"]
ROWS = [{"id": f"b{n}", "context": [f"Show red {bird}"], "utterance": "Count them."} for n, bird in enumerate(BIRDS, 1)]


class StandIn:
    """Replaces `them` with the bird. It is the less certain, the later the row."""

    def rewrite(self, turns):
        bird = turns[0].split()[-1]
        edit = Edit(6, 10, bird, (Piece(bird, 0, 9, len(turns[0])),))
        return RewriteResult(f"Count {bird}.", True, 0.9 - BIRDS.index(bird) / 10, False, (edit,), confidence=0.75)

    def rewrite_batch(self, dialogues):
        return [self.rewrite(dialogue.context) for dialogue in dialogues]


class LabellingDesk(Desk):
    def app(self, rewriter=None, **options):
        return build(Sitting(Store(self.path, FileOptions()), rewriter, **options))

    def answers(self):
        return {row["id"]: answer["rewrite"] for row, answer in Store(self.path, FileOptions()).answered()}


@pytest.fixture
def desk(browser, tmp_path):
    with LabellingDesk(browser, write_jsonl(tmp_path / "rows.jsonl", ROWS)) as desk:
        yield desk


def word(page, text):
    return page.locator("#board").get_by_text(text, exact=True).first


def expect_row(page, number):
    expect(page.locator("#status")).to_contain_text(f"Row {number} of")


def save(page, text):
    page.get_by_label("By hand").fill(text)
    click(page, "Save")


def test_labelling_resumes_after_a_kill(rast, desk, tmp_path):
    rows = [
        ROWS[0] | {"context": ["Show red kites <script>$x$"]},
        {"id": 9, "context": ["西安"], "utterance": "明天呢"},
    ]
    with served("-m", "rast", "annotate", write_jsonl(desk.path, rows), "--model", "none", cwd=tmp_path) as url:
        page = desk.visit(url)
        expect(page.locator(".context p")).to_have_text("Show red kites <script>$x$")
        click(page, "them", "the")
        word(page, "red").click()
        word(page, "Show").click()
        click(page, "Undo")
        word(page, "kites").click(modifiers=["Shift"])
        expect(page.locator("#rewrite")).to_have_text("Count the red kites.")
        click(page, "Demonstrative Pronoun", "Save")
        expect_row(page, 2)
    page = desk.visit(desk.serve())
    expect(page.locator("#status")).to_contain_text("Row 2 of 2 · 1 saved")
    click(page, "Insert here")
    word(page, "西").click()
    word(page, "安").click()
    click(page, "Continuation", "Continuation", "Save")
    expect(page.locator("#status")).to_contain_text("all are done")
    exported = read_jsonl(rast("annotate", desk.path, "--export", "-").out)
    assert [(row["id"], row["rewrite"], row["category"], row["hand_input"]) for row in exported] == [
        ("b1", "Count the red kites.", "Demonstrative Pronoun", False),
        (9, "西安明天呢", None, False),
    ]


@pytest.mark.parametrize("servers", [1, 2])
def test_two_people_get_different_rows_and_replace_no_answer_unwarned(desk, servers):
    urls = [desk.serve() for _ in range(servers)]
    ann, bob = desk.visit(urls[0]), desk.visit(urls[-1])
    expect_row(bob, 2)
    save(ann, "Ann 1")
    expect_row(ann, 3)
    save(bob, "Bob 2")
    expect(bob.locator("#status")).to_contain_text("Row 4 of 4 · 2 saved")
    save(ann, "Ann 3")
    expect_row(ann, 4)
    expect(ann.locator("#taken")).to_be_visible()
    save(bob, "Bob 4")
    expect(bob.locator("#status")).to_contain_text("all are done")
    save(ann, "Ann 4")
    expect(ann.locator("#error")).to_contain_text("Someone else has saved this row as “Bob 4”")
    assert desk.answers() == {"b1": "Ann 1", "b2": "Bob 2", "b3": "Ann 3", "b4": "Bob 4"}
    click(ann, "Save")
    expect(ann.locator("#status")).to_contain_text("all are done")
    assert desk.answers()["b4"] == "Ann 4"


def test_clicks_during_a_save_and_just_after_it_are_ignored(desk):
    page = desk.visit(desk.serve(StandIn()))
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    held = hold_back(page, "save")

    def impatience():
        # As a hand does, without waiting for anything to be enabled.
        for target in (button(page, "Save"), word(page, "red"), button(page, "Count"), button(page, "Needs no change")):
            target.click(force=True)
        page.keyboard.press("Enter")

    click(page, "Save")
    impatience()
    expect(page.locator("#rewrite")).to_have_text("Count kites.")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    expect_row(page, 2)
    page.clock.run_for(400)
    impatience()
    page.clock.run_for(400)
    ready(page)
    expect(page.locator("#rewrite")).to_have_text("Count owls.")
    expect(page.locator("#board .used")).to_have_text(["owls"])
    assert (len(held), desk.answers()) == (1, {"b1": "Count kites."})


def test_typed_text_shows_on_the_large_line_and_is_never_lost(desk):
    write_jsonl(desk.path, [ROWS[0] | {"rewrite": "From the file."}, ROWS[1]])
    page = desk.visit(desk.serve(StandIn()))
    line, box = page.locator("#rewrite"), page.get_by_label("By hand")
    expect(line).to_have_text("From the file.")
    box.fill("")
    box.press_sequentially("a = b")
    word(page, "red").click()
    expect(line).to_have_text("Count them red.")
    click(page, "Undo")
    expect(box).to_have_value("a = b")
    click(page, "Skip")
    expect(line).to_have_text("Count owls.")
    page.reload()
    click(page, "Back")
    expect(line).to_have_text("a = b")
    box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    assert page.locator("body").get_attribute("aria-busy") == "false"
    box.press("Enter")
    expect_row(page, 2)
    click(page, "Back")
    expect(page.locator("#status")).to_contain_text("this one is saved")
    expect(line).to_have_text("a = b")
    assert desk.answers() == {"b1": "a = b"}


def test_an_open_page_saves_after_a_restart(desk):
    page = desk.visit(url := desk.serve())
    click(page, "them")
    desk.servers.close()
    word(page, "kites").click()
    click(page, "Save")
    expect(page.locator("#error")).to_contain_text("Not saved. The server does not answer")
    write_jsonl(desk.path, ROWS[::-1])
    desk.restart(url)
    click(page, "Save")
    expect(page.locator(".context p")).to_have_text("Show red wrens")
    write_jsonl(desk.path, ROWS[:3])
    desk.restart(url)
    click(page, "Save")
    expect(page.locator("#error")).to_contain_text("reload the page")
    assert desk.answers() == {"b1": "Count kites."}


def test_a_log_with_long_answers_fits_one_view_and_has_keys(desk):
    answer = "\n\n".join(["Some thirteen ordinary words make up each sentence of this rather long answer. " * 4] * 5)
    log = []
    for number in range(10):
        log += [("user", f"Question {number}?"), ("assistant", f"First{number} {answer}Last{number}")]
    write_jsonl(desk.path, [{"conversation_id": 1, "role": role, "text": text} for role, text in log])
    page = desk.visit(desk.serve())
    page.get_by_label("Go to row").fill("7")
    page.keyboard.press("Enter")
    expect_row(page, 7)
    page.locator(".context").evaluate("context => context.scrollTop = 0")
    page.keyboard.press("ArrowRight")
    expect_row(page, 8)
    click(page, "Question", "8", "?", "Save")
    expect(page.locator("#error")).to_contain_text("The rewrite is empty")
    parts = (page.locator(name) for name in ("#slots", "#error", "#save", "#typed", "#categories"))
    expect_in_view(word(page, "First7"), word(page, "Last7"), *parts)
    assert page.locator(".speaker").all_text_contents() == ["User", "Assistant"] * 8
    assert page.locator(".context p").last.inner_text().count("\n\n") == 4
    assert page.locator("button").count() < 60

    hold_back(page, "draw")
    word(page, "Last7").click()
    expect(page.locator("#board .used")).to_have_text(["Last7"])
    page.keyboard.press("Enter")
    expect_row(page, 9)
    ready(page)
    page.keyboard.press("=")
    expect(page.locator("#status")).to_contain_text("2 saved")
    page.unroute_all(behavior="ignoreErrors")
    saved = [answer["rewrite"] for _, answer in Store(desk.path, FileOptions()).answered()]
    assert saved == ["Last7", "Question 9?"]


def test_back_leads_to_the_row_just_saved_and_any_row_can_be_reached(desk):
    page = desk.visit(url := desk.serve(StandIn(), uncertain_first=True))
    expect(page.locator("#about")).to_contain_text("confidence 0.75")
    for name, number in (("Skip", 3), ("Save", 2), ("Back", 3), ("Back", 4), ("Save", 2), ("Back", 4)):
        click(page, name)
        expect_row(page, number)
    for wanted, number in (("b1", 1), ("3", 3)):
        page.get_by_label("Go to row").fill(wanted)
        page.keyboard.press("Enter")
        expect_row(page, number)
    page.get_by_label("Go to row").fill("5")
    page.keyboard.press("Enter")
    expect(page.locator("#error")).to_contain_text("There is no row “5”")
    desk.restart(url)
    page = desk.visit(url)
    page.keyboard.press("ArrowLeft")
    expect_row(page, 4)


def test_answers_stay_with_their_id_when_the_file_is_corrected_and_reversed(desk):
    rows = [ROWS[0] | {"context": ["Show red ktes"]}, ROWS[1], ROWS[1] | {"id": "twin"}]
    write_jsonl(desk.path, rows)
    page = desk.visit(url := desk.serve())
    save(page, "Count ktes.")
    expect_row(page, 2)
    save(page, "Count owls.")
    expect_row(page, 3)
    write_jsonl(desk.path, [rows[2], rows[1], ROWS[0]])
    desk.restart(url)
    assert desk.answers() == {"b2": "Count owls."}
    page.reload()
    expect(page.locator("#status")).to_have_text("Row 1 of 3 · 1 saved · id twin")
    click(page, "Skip")
    expect(page.locator("#warning")).to_contain_text("It had “ktes”. It now has “kites”.")
    expect(page.locator("#rewrite")).to_have_text("Count ktes.")
    save(page, "Count kites.")
    expect_row(page, 1)
    assert desk.answers() == {"b2": "Count owls.", "b1": "Count kites."}
