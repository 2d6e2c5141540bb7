import csv
import io
import json

import pytest
from tiny import read_jsonl, write_jsonl
from typer.main import get_command

from rast import Rewriter
from rast.cli import app
from rast.data.files import FileOptions, read_rows

CLEAN = 'context,utterance\n"[""007"", ""西安""]",NA\n'
SAME = {
    "clean.csv": CLEAN,
    "bom.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons.csv": 'Context;UTTERANCE \n\n"[""007"", ""西安""]";NA\n;\n',
    "numbered.csv": "context_2,context_1,utterance\n西安,007,NA\n",
    "spaced.csv": "context_1, context_2, utterance\n007, 西安, NA\n",
    "pandas.csv": "context,utterance\n\"['007', '西安']\",NA\n",
    "tabs.tsv": 'context\tutterance\n["007", "西安"]\tNA\n',
    "rows.jsonl": '\ufeff{"Context": ["007", "西安"], "utterance": "NA"}\r\n\r\n',
    "messages.jsonl": json.dumps(
        {"messages": [{"role": r, "content": c} for r, c in [("user", "007"), ("assistant", "西安"), ("user", "NA")]]}
    ),
}


@pytest.fixture
def rewrite(rast, model_folder, tmp_path):
    def run(content, *flags, name="rows.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return rast("rewrite", "--model", model_folder, "--input", path, *flags)

    return run


def dialogues(path):
    return [(row["context"], row["utterance"]) for row in read_rows(path, FileOptions())]


@pytest.mark.parametrize("name", SAME)
def test_ordinary_files_read_alike(tmp_path, name):
    (tmp_path / name).write_bytes(SAME[name].encode())
    assert dialogues(tmp_path / name) == [(["007", "西安"], "NA")]


def test_a_tab_file_may_hold_stray_quotes(tmp_path):
    (tmp_path / "rows.tsv").write_text('context\tutterance\n"Jaws\tis it\nb\t5" wide\n')
    assert dialogues(tmp_path / "rows.tsv") == [(['"Jaws'], "is it"), (["b"], '5" wide')]


def test_a_chat_log_may_interleave_conversations(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("conversation_id,role,text\n1,user,a\n01,user,x\n1,Assistant,b\n1,system,s\n1,user,c\n")
    assert dialogues(path) == [([], "a"), ([], "x"), (["a", "b", ""], "c")]


def test_rows_keep_their_cells_and_gain_the_result(rewrite, model_folder):
    (row,) = read_jsonl(rewrite("id,context,question\n1e5,red kite,it\n", "--column", "utterance=question").out)
    result = Rewriter.from_pretrained(model_folder).rewrite(["red kite", "it"]).to_dict()
    assert row == {"id": "1e5", "context": "red kite", "question": "it", "prediction": result.pop("text"), **result}


def test_turns_and_stdin(rast, model_folder, monkeypatch):
    text = rast("rewrite", "--model", model_folder, "red kite", "it").out.removesuffix("\n")
    assert json.loads(rast("rewrite", "--model", model_folder, "--json", "red kite", "it").out)["text"] == text
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"context,utterance\nred kite,it\n")))
    assert json.loads(rast("rewrite", "--model", model_folder, "--input", "-").out)["prediction"] == text


def test_gbk_needs_its_flag(rewrite):
    assert "line 2: not utf-8 text. Name the file's encoding with --encoding" in rewrite(CLEAN.encode("gbk")).error
    assert rewrite(CLEAN.encode("gbk"), "--encoding", "gbk").out == rewrite(CLEAN).out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("history,question\na,b\n", "found 'history', 'question'"),
        ("context,utterance,Score\na,b,1\n", "--prefix"),
        ("context,utterance\na,b\na,b,c\n", "rows.csv, line 3"),
        ('context,utterance\na,b\n"a,b\n', "rows.csv, line 3"),
        ('{"context": [], "utterance": "a"}\n{"context": [], "utterance": 7}\n', "rows.csv, line 2"),
        ("context,utterance\na," + "b" * 10_000_001, "line 2: the row is over 10 MB"),
    ],
    ids=range(6),
)
def test_a_bad_file_leaves_the_output_as_it_was(rewrite, tmp_path, content, message):
    (output := tmp_path / "out.jsonl").write_text("precious")
    assert message in rewrite(content, "--output", output).error
    assert output.read_text() == "precious"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.jsonl", "rows.csv"]


def test_bad_rows_can_pass_through(rewrite):
    content = '{"context": ["a"], "utterance": "b"}\n{oops\n{"context": ["a"]}\n'
    good, broken, lacking = read_jsonl(rewrite(content, "--on-error", "keep", "--prefix", "r_", name="a.jsonl").out)
    assert "r_prediction" in good
    assert (broken["raw"], lacking["context"]) == ("{oops", ["a"])
    assert lacking["r_error"].startswith("line 3: no 'utterance' column")


def test_our_csv_cells_are_no_formulas_and_score_as_written(rast, model_folder, tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [{"context": [], "utterance": "=1+1", "rewrite": "=1+1", "@n": "-2"}])
    rast("rewrite", "--model", model_folder, "--input", source, "--output", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        header, row = csv.reader(file)
    assert not [cell for cell in header + row if cell.startswith(tuple("=+-@"))]
    assert json.loads(rast("evaluate", "--predictions", tmp_path / "out.csv", "--json").out)["em"] == 100


def test_an_unknown_model_gives_one_line(rast):
    assert "give a bundled name" in rast("rewrite", "--model", "zhh", "a", "b").error


def test_a_role_is_mapped_on_the_command_line(rewrite):
    log = "conversation_id,role,text\n1,user,red kite\n1,desk,big\n1,user,it\n"
    assert "unknown role 'desk'" in rewrite(log).error
    mapped, clean = rewrite(log, "--role", "Desk=assistant"), rewrite(log.replace("desk", "assistant"))
    assert mapped.out.replace('"desk"', '"assistant"') == clean.out


def test_every_command_that_maps_columns_maps_roles():
    def flags(command):
        yield command.name, {flag for parameter in command.params for flag in parameter.opts}
        for subcommand in getattr(command, "commands", {}).values():
            yield from flags(subcommand)

    readers = {name: "--role" in found for name, found in flags(get_command(app)) if "--column" in found}
    assert readers == dict.fromkeys(["rewrite", *readers], True)
