"""The manual's commands and examples, run as they are printed."""

import re

from tiny import ROOT


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.S | re.M)


def test_the_python_examples_print_what_the_pages_say(capsys):
    for page, printed in (("README.md", slice(1, None)), ("docs/integrations.md", slice(None))):
        exec("".join(blocks(page, "python")), {"__name__": __name__})
        assert capsys.readouterr().out == "".join(blocks(page, "text")[printed])


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            path = page.parent / target if target else page
            assert path.is_file(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
