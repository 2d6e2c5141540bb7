import csv
import re
import tomllib

import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from pages import chromium, served, visit
from playwright.sync_api import expect
from tiny import ROOT

from rast import Edit, Piece, Rewriter
from rast.cli import main
from rast.core.dialogue_rast import Dialogue
from rast.space.inputs import read_conversation
from rast.ui.web.markup import edited

DIALOGUE = ["Tell me about red kite.", "A bird.", "Is it big?"]
MARKUP = "<script>window.ran=1</script><img src=x onerror=window.ran=1> **b** $x$ ${1+1} {{value}} &amp;"


@pytest.fixture(scope="module")
def url(model_folder, tmp_path_factory):
    """The exported Space, on the package that it carries."""
    folder = tmp_path_factory.mktemp("space")
    assert main(["export", "--space", str(folder), "--model", str(model_folder)]) == 0
    with served("app.py", cwd=folder) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser, url):
    opened = visit(browser, url)
    yield opened
    opened.context.close()


@pytest.fixture(scope="module")
def rewriter(model_folder):
    return Rewriter.from_pretrained(model_folder)


def submit(page, text):
    page.get_by_role("textbox", name="Conversation").fill(text)
    page.get_by_role("button", name="Rewrite", exact=True).click()


def upload(page, path):
    page.get_by_role("tab", name="File").click()
    page.locator("input[type=file]").first.set_input_files(path)


def test_a_conversation_is_rewritten_for_its_visitor_alone(page, browser, url, rewriter):
    submit(page, "\n".join(DIALOGUE))
    result = rewriter.rewrite(DIALOGUE)
    expect(page.locator("#plain textarea")).to_have_value(result.text)
    expect(page.locator("#result")).to_contain_text(re.compile(rf"score {result.score:.2f} · \d+ ms · .* not cut"))
    colours = "all => [...new Set(all.map(one => getComputedStyle(one).backgroundColor))].sort()"
    sources = page.locator("#result mark").evaluate_all(colours)
    assert sources and page.locator("#result ins:not(.connective)").evaluate_all(colours) == sources

    other = visit(browser, url)
    expect(other.locator("#result")).to_contain_text("Type a conversation")
    assert "red kite" not in other.content()
    other.context.close()

    page.get_by_role("slider").press("End")
    expect(page.get_by_label("Use the model's own threshold")).not_to_be_checked()
    expect(page.locator("#plain textarea")).to_have_value(DIALOGUE[-1])


def test_markup_shows_as_typed_and_limits_are_stated(page):
    submit(page, f"{MARKUP}\nIs it big?")
    expect(page.locator("#result li")).to_have_text(MARKUP)
    expect(page.locator("#result")).to_contain_text("the history was cut")
    assert page.evaluate("window.ran") is None
    submit(page, "a" * 20_001)
    expect(page.locator("#result")).to_contain_text("20,001 characters, and the limit is 20,000")


def test_a_file_is_rewritten_scored_and_downloaded(page, tmp_path, rewriter):
    path = tmp_path / "rows.csv"
    path.write_text(f"id,context,utterance,rewrite\n007,red kite,Is it big?,Is red kite big?\n8,,{MARKUP},{MARKUP}\n")
    upload(page, path)
    expect(page.get_by_role("link", name=re.compile(r"\d.* B"))).to_be_visible()
    page.get_by_role("button", name="Rewrite the file").click()
    expect(page.locator("#file-result")).to_contain_text("2 labelled rows")
    expect(page.locator("#file-result")).to_contain_text(MARKUP)
    with page.expect_download() as download:
        page.locator("#download a").click()
    first, _ = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert (first["id"], first["prediction"]) == ("007", rewriter.rewrite(["red kite", "Is it big?"]).text)


@pytest.mark.parametrize(
    ("content", "refusal"),
    [
        ("context,question\na,b\n", "rows.csv, header (the first row): no 'utterance' column"),
        ("context,utterance\n" + "a,b\n" * 2001, "rows.csv has more than 2,000 rows"),
    ],
    ids=["column", "rows"],
)
def test_a_bad_file_is_refused_by_its_own_name(page, tmp_path, content, refusal):
    (tmp_path / "rows.csv").write_text(content)
    upload(page, tmp_path / "rows.csv")
    expect(page.get_by_role("link", name=re.compile(r"\d.* K?B"))).to_be_visible()
    page.get_by_role("button", name="Rewrite the file").click()
    expect(page.locator("#file-result .refusal")).to_have_text(re.compile("^" + re.escape(refusal)))


def test_a_large_file_is_refused(page, tmp_path):
    (tmp_path / "rows.csv").write_text("a" * 2_200_000)
    upload(page, tmp_path / "rows.csv")
    expect(page.get_by_text(re.compile("exceed.*size", re.IGNORECASE)).first).to_be_visible()


def test_the_tagger_shows_tags_or_the_reason(page):
    page.get_by_role("tab", name="Tagger").click()
    page.get_by_role("button", name="Tag", exact=True).click()
    expect(page.locator("#tags del")).to_have_text("her")
    expect(page.locator("#tags ins")).to_have_text(["Ann Lee", "'s"])
    page.get_by_role("textbox", name="Gold rewrite").fill("What is Bob's email?")
    page.get_by_role("button", name="Tag", exact=True).click()
    expect(page.locator("#tags")).to_contain_text("not in the context: Bob")


def test_the_api_has_one_route_and_only_the_offered_models(url, rewriter, model_folder):
    client = Client(url, verbose=False, analytics_enabled=False)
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


def test_the_space_asks_for_the_versions_that_the_package_does():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = set((ROOT / "space/requirements.txt").read_text().split())
    assert wanted <= {*project["dependencies"], *project["optional-dependencies"]["demo"]}
