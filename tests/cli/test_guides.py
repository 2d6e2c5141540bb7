"""The manual's commands and examples, run as they are printed."""

import csv
import json
import re
import shlex

from tiny import ROOT, toy_rows


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.S | re.M)


def test_the_fine_tuning_guide_improves_a_tiny_model(rast, model_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    header, *sample = csv.reader(blocks("docs/fine-tuning.md", "csv")[0].splitlines())
    rows = [[row["context"][0], "", row["utterance"], row["rewrite"]] for row in toy_rows()]
    for name, part in (("train.csv", sample + rows[8:]), ("test.csv", rows[:8])):
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows([header, *part])
    scores = []
    for line in "".join(blocks("docs/fine-tuning.md", "sh")).splitlines():
        _, *words = (model_folder if word == "en" else word for word in shlex.split(line))
        # The tiny model starts from random weights, so it needs a higher rate.
        extra = {"train": ["--learning-rate", 0.01, "--epochs", 8], "evaluate": ["--json"]}.get(words[0], [])
        outcome = rast(*words, *extra)
        assert outcome.status == 0, outcome.err
        if words[0] == "evaluate":
            scores.append(json.loads(outcome.out)["bleu4"])
    assert scores[1] > scores[0]
    assert outcome.out.strip()


def test_the_python_examples_print_what_the_pages_say(capsys):
    for page, printed in (("README.md", slice(1, None)), ("docs/retrieval.md", slice(None))):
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
