import csv
import re
import threading
import tomllib

import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from pages import expect_in_view, served, visit
from playwright.sync_api import expect
from tiny import ROOT

from rast import Edit, Piece, Rewriter, RewriteResult
from rast.cli import main
from rast.core.dialogue_rast import Dialogue, read_messages
from rast.space import offer as offers
from rast.space.examples import EXAMPLES
from rast.space.inputs import read_conversation, read_turns, without_flags
from rast.space.page import build
from rast.ui.web.markup import edited
from rast.ui.web.serving import launch

DIALOGUE = ["Tell me about red kite.", "A bird.", "Is it big?"]
MARKUP = "<script>window.ran=1</script><img src=x onerror=window.ran=1> **b** $x$ ${1+1} {{value}} &amp;"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 700}
DOWNLOADS = {"zh": threading.Event(), "zh-small": threading.Event()}


class StandIn:
    """Replaces `it` with the first `red kite` of the context."""

    def __init__(self, config):
        self.config = config

    def rewrite(self, dialogues, processor, threshold):
        return [self.one(*dialogue) for dialogue in dialogues]

    def one(self, context, utterance):
        turn = next(index for index, text in enumerate(context) if "red kite" in text)
        start, at = context[turn].index("red kite"), utterance.index("it")
        edit = Edit(at, at + 2, "red kite", (Piece("red kite", turn, start, start + 8),))
        return RewriteResult(utterance.replace("it", "red kite"), True, 0.9, False, (edit,), confidence=0.8)


@pytest.fixture(scope="module")
def url(model_folder, tmp_path_factory):
    """The tiny model comes first. The bundled ones are the stand-in, and two of them wait for their DOWNLOADS."""
    tiny = offers._load(model_folder)

    def load(source):
        assert source not in DOWNLOADS or DOWNLOADS[source].wait(300)
        return tiny if source == str(model_folder) else (StandIn(tiny[0].config), None)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("uploads")))
        patch.setattr(offers, "_load", load)
        demo = build(offers.Offer([str(model_folder)]))
        launch(demo, "127.0.0.1", None, max_file_size="2mb", prevent_thread_lock=True, quiet=True)
        yield demo.local_url
        for download in DOWNLOADS.values():
            download.set()
        demo.close(verbose=False)


@pytest.fixture(scope="module")
def shared_page(browser, url):
    """Loading the page costs more than any test does."""
    return visit(browser, url)


@pytest.fixture
def page(shared_page, model_folder):
    shared_page.set_viewport_size(DESKTOP)
    shared_page.get_by_role("tab", name="Conversation").click()
    submit(shared_page, "")
    expect(shared_page.locator("#result")).to_contain_text("Type a conversation")
    shared_page.get_by_label("Use the model's own threshold").check()
    choose(shared_page, model_folder.name)
    return shared_page


@pytest.fixture(scope="module")
def rewriter(model_folder):
    return Rewriter.from_pretrained(model_folder)


def submit(page, text):
    page.get_by_role("textbox", name="Conversation").fill(text)
    page.get_by_role("button", name="Rewrite", exact=True).click()


def choose(page, model):
    if (box := page.get_by_label("Model", exact=True)).input_value() != model:
        box.click()
        page.get_by_role("option", name=model, exact=True).click()


def upload(page, path):
    page.get_by_role("tab", name="File").click()
    expect(page.get_by_role("button", name="Rewrite the file")).to_be_visible()
    if (clear := page.get_by_role("button", name="Clear", exact=True)).count():
        clear.click()
    page.locator("input[type=file]").first.set_input_files(path)


def rewrite_file(page, path=None):
    if path:
        upload(page, path)
        expect(page.get_by_role("link", name=re.compile(r"\d.* K?B"))).to_have_count(1)
    page.get_by_role("button", name="Rewrite the file").click()


def test_a_conversation_is_rewritten_with_its_confidence(page, rewriter, model_folder):
    submit(page, "\n".join(DIALOGUE))
    result = rewriter.rewrite(DIALOGUE)
    expect(page.locator("#plain textarea")).to_have_value(result.text)
    expect(page.locator("#result")).to_contain_text(f"confidence {result.confidence:.2f} · score {result.score:.2f}")
    expect(page.locator("#result")).to_contain_text(f"model {model_folder.name}, threshold 0 ·")
    colours = "all => [...new Set(all.map(one => getComputedStyle(one).backgroundColor))].sort()"
    sources = page.locator("#result mark").evaluate_all(colours)
    assert sources and page.locator("#result ins:not(.connective)").evaluate_all(colours) == sources


def test_every_way_to_set_the_threshold_reruns(page):
    def expect_threshold(text):
        expect(page.locator("#result")).to_contain_text(f"threshold {text} ·")

    submit(page, "\n".join(DIALOGUE))
    expect_threshold("0")
    page.get_by_role("slider").press("End")
    expect(page.get_by_label("Use the model's own threshold")).not_to_be_checked()
    expect(page.locator("#plain textarea")).to_have_value(DIALOGUE[-1])
    page.get_by_role("slider").press("ArrowLeft")
    expect_threshold("0.99")
    box = page.get_by_role("spinbutton")
    box.press("ArrowDown")
    expect_threshold("0.98")
    box.fill("")
    expect_threshold("0")
    box.press_sequentially("0.1")
    expect_threshold("0.1")
    box.press_sequentially("5")
    box.press("Enter")
    expect_threshold("0.15")
    expect(box).to_have_value("0.15")
    box.fill("7")
    expect(page.locator("#result .refusal")).to_contain_text("between 0 and 1")


def test_a_download_is_announced_and_holds_up_nobody_else(page, browser, url):
    choose(page, "zh")
    submit(page, "\n".join(DIALOGUE))
    expect(page.locator("#result")).to_contain_text("Loading zh")
    other = visit(browser, url)
    expect(other.locator("#result")).to_contain_text("Type a conversation")
    assert "red kite" not in other.content()
    choose(other, "en")
    submit(other, "A red kite.\nWho owns it?")
    expect(other.locator("#plain textarea")).to_have_value("Who owns red kite?")
    other.context.close()
    expect(page.locator("#result")).to_contain_text("Loading zh")
    DOWNLOADS["zh"].set()
    expect(page.locator("#plain textarea")).to_have_value("Is red kite big?")


def test_the_page_says_why_the_model_did_not_run(page):
    for text, why in (("Is it big?", "an earlier turn"), ("A kite.\n" + "big " * 99, "longer than the model's window")):
        submit(page, text)
        expect(page.locator("#result")).to_contain_text(re.compile(f"did not run: .*{why}"))
    submit(page, "Кто написал этот роман?\nКогда он умер?")
    choose(page, "auto")
    expect(page.locator("#result")).to_contain_text("did not run: the conversation is neither English nor Chinese")


def test_a_transcript_shows_the_turns_as_they_were_understood(page):
    code = "Try:\n```\nuser: kite\n```"
    submit(
        page, f"System: Be brief.\n**User:** A red kite.\n**ChatGPT:** {code}\n**User:** Is it big?\n**ChatGPT:** No."
    )
    result = page.locator("#result")
    expect(result.locator(".speaker:visible")).to_have_text(["System", "User", "Assistant", "User"])
    expect(result.locator("li").first).to_contain_text("not used")
    expect(result.locator("li").nth(2)).to_contain_text(code)
    result.get_by_text("1 turn after the last user turn, not used").click()
    expect(result.locator(".later li")).to_have_text("AssistantNo.")
    submit(page, '[{"role": "support", "content": "A kite."}, {"role": "user", "content": "Is it big?"}]')
    expect(result).to_contain_text("skipped the unknown role “support”")


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_source_and_the_result_are_in_view_in_a_long_history(page, screen):
    turns = [f"User: Question {number}?\nAssistant: {'More words. ' * 40}" for number in range(20)]
    turns[8] += f"\n\nThe red kite is one. {'Last words. ' * 40}"
    choose(page, "en")
    page.set_viewport_size(screen)
    submit(page, "\n".join([*turns, "User: Is it big?"]))
    expect_in_view(page.locator("#result mark:visible"), page.locator("#result .utterance"))
    page.get_by_text("17 turns more").click()
    expect(page.locator("#result").get_by_text("Question 3?")).to_be_visible()


def test_the_examples_are_chats_with_an_assistant(page):
    for text in EXAMPLES.values():
        assert [role for role, _ in read_messages(read_turns(text))] == ["user", "assistant", "user"]
    page.get_by_role("button", name="Words left out").click()
    expect(page.locator("#result .context")).to_contain_text("How long do I boil")


def test_markup_shows_as_typed_and_limits_are_stated(page):
    submit(page, f"{MARKUP}\nIs it big?")
    expect(page.locator("#result li")).to_have_text(f"Turn 1{MARKUP}")
    expect(page.locator("#result")).to_contain_text("the history was cut")
    assert page.evaluate("window.ran") is None
    submit(page, "a" * 20_001)
    expect(page.locator("#result")).to_contain_text("20,001 characters, and the limit is 20,000")


def test_a_file_is_rewritten_scored_and_downloaded(page, tmp_path, rewriter, model_folder):
    path = tmp_path / "rows.csv"
    path.write_text(f"id,context,utterance,rewrite\n007,red kite,Is it big?,Is red kite big?\n8,,{MARKUP},{MARKUP}\n")
    rewrite_file(page, path)
    expect(page.locator("#file-result")).to_contain_text("2 labelled rows")
    expect(page.locator("#file-result")).to_contain_text(MARKUP)
    expect(page.locator("#file-result")).to_contain_text(f"rows.csv · model {model_folder.name}, threshold 0")
    expect(page.locator("#file-result")).to_contain_text("1 of them · The model did not run")
    with page.expect_download() as download:
        page.locator("#download a").click()
    first, _ = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert (first["id"], first["prediction"]) == ("007", rewriter.rewrite(["red kite", "Is it big?"]).text)


def test_a_file_s_result_goes_when_an_input_changes(page, tmp_path):
    (path := tmp_path / "rows.csv").write_text("context,utterance\nred kite,Is it big?\n")
    shown = page.locator("#file-result")
    rewrite_file(page, path)
    for change in (lambda: page.get_by_role("spinbutton").fill("0.3"), lambda: choose(page, "en")):
        expect(page.locator("#download a")).to_be_visible()
        change()
        expect(shown).to_have_text("")
        expect(page.locator("#download a")).to_be_hidden()
        rewrite_file(page)
    expect(shown).to_contain_text("model en, threshold 0.3")
    upload(page, path)
    expect(shown).to_have_text("")


def test_a_run_whose_input_has_changed_shows_no_result(page, tmp_path):
    (path := tmp_path / "rows.csv").write_text("context,utterance\nred kite,Is it big?\n")
    choose(page, "zh-small")
    rewrite_file(page, path)
    expect(page.locator("#file-result")).to_contain_text("Loading zh-small")
    page.get_by_role("spinbutton").fill("0.4")
    expect(page.locator("#file-result")).to_have_text("")
    # Its progress bar shows for as long as the run lasts.
    running = page.locator("#file-result .wrap:not(.hide)")
    expect(running).to_have_count(1)
    DOWNLOADS["zh-small"].set()
    expect(running).to_have_count(0)
    expect(page.locator("#file-result")).to_have_text("")
    expect(page.locator("#download a")).to_be_hidden()


def test_a_bad_file_is_refused_in_the_page_s_own_words(page, tmp_path):
    (path := tmp_path / "rows.csv").write_text("context,utterance\n" + "a,b\n" * 2001)
    refusal = page.locator("#file-result .refusal")
    rewrite_file(page, path)
    expect(refusal).to_have_text(re.compile("^rows.csv has more than 2,000 rows[^-]*$"))
    path.write_text("conversation_id,role,text\n1,support,A red kite.\n1,user,Is it big?\n")
    rewrite_file(page, path)
    expect(refusal).to_have_text(re.compile("^rows.csv, line 2: .*“support=user” in the Roles box"))
    page.get_by_label("Roles").fill("support=assistant")
    expect(refusal).to_have_count(0)
    rewrite_file(page)
    expect(page.locator("#file-result")).to_contain_text("of 1 utterances changed")


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Map yours with --column utterance=NAME", "Map yours with “utterance=NAME” in the Columns box"),
        ("with --prefix, such as --prefix rast_.", "with the Prefix box, such as “rast_” in the Prefix box."),
        ("pass --encoding utf-16.", "pass “utf-16” in the Encoding box."),
        ("with --role 'Our bot'=user, or", "with “Our bot=user” in the Roles box, or"),
        ("found '--role'", "found '--role'"),
    ],
)
def test_flags_become_boxes(message, shown):
    assert without_flags(message) == shown


def test_a_large_file_is_refused(page, tmp_path):
    (tmp_path / "rows.csv").write_text("a" * 2_200_000)
    upload(page, tmp_path / "rows.csv")
    expect(page.get_by_text(re.compile("exceed.*size", re.IGNORECASE)).first).to_be_visible()


def test_the_tagger_follows_its_inputs_with_tags_or_the_reason(page):
    page.get_by_role("tab", name="Tagger").click()
    page.get_by_role("button", name="Tag", exact=True).click()
    expect(page.locator("#tags del")).to_have_text("her")
    expect(page.locator("#tags ins")).to_have_text(["Ann Lee", "'s"])
    expect(page.locator("#tags")).to_contain_text("no model or threshold · spans per position: 3")
    page.get_by_role("textbox", name="Gold rewrite").fill("What is Bob's email?")
    expect(page.locator("#tags")).to_contain_text("not in the context: Bob")


@pytest.fixture
def space(model_folder, tmp_path):
    """The exported Space, on the package that it carries."""
    assert main(["export", "--space", str(tmp_path), "--model", str(model_folder)]) == 0
    with served("app.py", cwd=tmp_path) as address:
        yield address


def test_the_api_has_one_route_and_only_the_offered_models(space, rewriter, model_folder):
    client = Client(space, verbose=False, analytics_enabled=False)
    assert list(client.view_api(return_format="dict")["named_endpoints"]) == ["/rewrite"]
    assert client.predict(DIALOGUE, api_name="/rewrite") == rewriter.rewrite(DIALOGUE).to_dict()
    assert not client.predict(DIALOGUE, threshold=1, api_name="/rewrite")["changed"]
    with pytest.raises(AppError, match="Choose one of the offered models"):
        client.predict(DIALOGUE, model=str(model_folder), api_name="/rewrite")
    with pytest.raises(AppError, match="201 turns"):
        client.predict(["a"] * 201, api_name="/rewrite")


@pytest.mark.parametrize(
    ("text", "context"),
    [
        ("a\r\n\r\n[SEP] b\r\nc\r\n", ["a", "[SEP] b"]),
        ("System: x\nUser: a\nAssistant: b\n- more\n用户：c\nAI: later", ["", "a", "b\n- more"]),
        ('["a", "b\\nb", "c"]', ["a", "b\nb"]),
    ],
)
def test_pasted_conversations(text, context):
    assert read_conversation(text) == (context, "c")


def test_an_insertion_has_the_colour_of_its_source():
    edits = [
        Edit(
            0, 2, "Bob and Ann is", (Piece("Bob", 1, 0, 3), Piece("and"), Piece("Ann", 0, 0, 3), Piece("Is", 2, 0, 2))
        ),
        Edit(3, 5, "Ann Lee", (Piece("Ann Lee", 0, 0, 7),)),
    ]
    assert edited(Dialogue(["Ann Lee?", "Bob"], "Is it <in>"), edits) == (
        '<ol class="context"><li><mark class="c0">Ann Lee</mark>?</li><li><mark class="c1">Bob</mark></li></ol>'
        '<p class="utterance"><ins class="c1">Bob</ins> <ins class="connective" title="connective">and</ins> '
        '<ins class="c0">Ann</ins> is <del>it</del><ins class="c0">Ann Lee</ins> &lt;in&gt;</p>'
    )


def test_a_long_turn_is_cut_between_words_around_its_source():
    turn = f"{'earlier ' * 30}<Ann>{' afterwards' * 30}"
    html = edited(Dialogue([turn], "Who?"), [Edit(0, 3, "Ann", (Piece("Ann", 0, 241, 244),))])
    excerpt = re.search("<summary><span>(.*)</span>", html)[1]
    assert re.fullmatch('…( earlier)+ &lt;<mark class="c0">Ann</mark>&gt;( afterwards)+…', excerpt)
    assert html.count("afterwards") > 30


def test_the_space_asks_for_the_versions_that_the_package_does():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = set((ROOT / "space/requirements.txt").read_text().split())
    assert wanted <= {*project["dependencies"], *project["optional-dependencies"]["demo"]}
