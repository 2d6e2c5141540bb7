"""Files as other programs write them. No model runs here."""

import csv
import gzip
import json
import logging
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rast import RewriteResult
from rast.data.files import FileOptions, read_rows
from rast.data.list_cells import list_cell
from rast.data.output import write_rows
from rast.data.predicting import rewrite_file
from rast.support.atomic import replacing
from rast.support.extras import MissingExtraError

Q, A, U = "What is a kite?", "A bird.", "Thanks, is it big?"
ROW = {"context": [Q, A], "utterance": U}
MESSAGES = [{"role": role, "content": text} for role, text in [("user", Q), ("bot", A), ("user", U)]]
ALIKE = {
    "title.csv": f'Kites; a study,,\nExported:,May,\n\ncontext_1,context_2,utterance\n{Q},{A},"{U}"\n',
    "title.txt": f'Kites, a study\ncontext_1\tcontext_2\tutterance\n{Q}\t{A}\t"{U}"\n',
    "nameless.csv": f',context_1,,,context_2,utterance,,\n0,{Q},,,{A},"{U}"\n',
    "joined.csv": f"context_1;context_2;utterance\n{Q};{A};{U}\n\ufeffcontext_1;context_2;utterance\n",
    "numpy.csv": f"context,utterance\n\"['{Q}'\n '{A}']\",\"{U}\"\n",
    "tuple.csv": f"context;utterance\n('{Q}', '{A}');{U}\n",
    "pairs.csv": f"history;utterance\n[('{Q}', '{A}')];{U}\n",
    "arrays.csv": f"history;utterance\n[array(['{Q}', '{A}'], dtype=object)];{U}\n",
    "transcript.csv": f'id,transcript\n1,"User: {Q}\nBot: {A}\nUser: {U}\nBot: Yes."\n',
    "array.json": json.dumps([ROW]),
    "array.txt": json.dumps([ROW], indent=2),
    "object.json": json.dumps(ROW, indent=2),
    "lines.json": json.dumps(ROW) + "\n",
    "chat.json": json.dumps(MESSAGES, indent=2),
    "sharegpt.jsonl": json.dumps({"conversations": [{"from": m["role"], "value": m["content"]} for m in MESSAGES]}),
}


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def dialogues(path, **options):
    return [(row["context"], row["utterance"]) for row in read_rows(path, FileOptions(**options))]


def copy(source, name):
    def unchanged(batch):
        return [RewriteResult(dialogue.utterance, False, 0.0, False) for dialogue in batch]

    rewrite_file(unchanged, str(source), source.with_name(name), FileOptions(), prefix="", keep_errors=False)
    return source.with_name(name)


@pytest.mark.parametrize("name", ALIKE)
def test_untidy_files_give_the_clean_dialogue(save, name):
    assert dialogues(save(name, ALIKE[name])) == [([Q, A], U)]
    assert dialogues(save(f"{name}.gz", gzip.compress(ALIKE[name].encode()))) == [([Q, A], U)]


def test_a_title_is_told_from_the_users_own_header(save, caplog):
    caplog.set_level(logging.INFO)
    path = save("a.csv", "Kites,May\nbefore,asked\na,b\n")
    assert dialogues(path, columns={"context": "before", "utterance": "asked"}) == [(["a"], "b")]
    assert "the header is line 2" in caplog.text


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "xlsx", "parquet", "csv.gz", "jsonl.gz", "json.gz"])
def test_what_we_write_reads_back(tmp_path, suffix):
    rows = [
        {"context": ['5" or\n6"', "西安"], "utterance": "=1\r\n\x1b", "prediction": "007", "lacks": ["a, b"]},
        {"context": MESSAGES[:2], "utterance": U, "prediction": "-", "lacks": [], "later": {}},
    ]
    write_rows(rows, path := tmp_path / f"rows.{suffix}")
    found = list(read_rows(path, FileOptions(), required=["prediction"]))
    assert [{name: row[name] for name in rows[0]} for row in found] == [
        rows[0],
        {**ROW, "prediction": "-", "lacks": []},
    ]


def test_the_formats_are_what_their_names_say(save):
    source = save("in.jsonl", json.dumps(ROW))
    assert json.loads(copy(source, "o.json").read_text())[0]["prediction"] == U
    assert json.loads(gzip.decompress(copy(source, "o.jsonl.gz").read_bytes()))["prediction"] == U
    assert pq.read_table(copy(source, "o.parquet")).to_pylist()[0]["context"] == [Q, A]
    with pytest.raises(ValueError, match=r"\.xls is not supported"):
        copy(source, "o.xls")


def test_a_workbook_keeps_its_cells(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    day = datetime(2031, 5, 4, 9, 30)
    rows = [["Kites"], [], ["id", None, "context", "utterance", "day"], [7, None, Q, 1986, day, "=x"], [8, None, Q, U]]
    book = openpyxl.load_workbook(source := workbook(tmp_path / "in.xlsx", notes=[["Read me"]], chats=rows))
    book["chats"]["A4"].number_format, book["chats"]["F4"].data_type = "000", "s"
    book.save(source)
    assert dialogues(source) == [([Q], "1986"), ([Q], U)]
    assert "only the sheet 'chats' is read, and not 'notes'" in caplog.text

    header, first, _ = openpyxl.load_workbook(copy(source, "o.xlsx")).active.rows
    cells = {name.value: cell for name, cell in zip(header, first, strict=True)}
    assert [cells[name].value for name in ("id", "day", "prediction", "changed")] == [7, day, "1986", False]
    assert (cells["id"].number_format, cells["column_6"].value, cells["column_6"].data_type) == ("000", "=x", "s")
    first, _ = csv.DictReader(copy(source, "o.csv").read_text("utf-8-sig").splitlines())
    assert (first["id"], first["column_6"]) == ("007", "'=x")


def test_a_cell_too_long_for_excel_is_not_cut(tmp_path):
    with pytest.raises(ValueError, match="row 2: 'utterance' is over the 32,767"):
        write_rows([{"utterance": "a" * 40_000}], tmp_path / "o.xlsx")
    assert not list(tmp_path.iterdir())


def test_parquet_keeps_its_types_over_many_batches(tmp_path):
    day = datetime(2031, 5, 4, tzinfo=UTC)
    rows = [{**ROW, "day": day, "n": None}] * 1100 + [{**ROW, "day": day, "n": 3}]
    pq.write_table(pa.Table.from_pylist(rows), source := tmp_path / "in.parquet")
    assert pq.read_table(copy(source, "o.parquet"), columns=list(rows[0])).to_pylist() == rows
    assert json.loads(copy(source, "o.json").read_text())[0]["day"] == "2031-05-04T00:00:00+00:00"


def test_semicolons_and_cells_without_a_name_come_back(save):
    written = copy(save("in.csv", "context;;utterance;\na;;b, c;note\n"), "o.csv").read_text("utf-8-sig").splitlines()
    assert written[0].startswith("context;utterance;column_4;prediction;")
    assert written[1].startswith("a;b, c;note;b, c;")


def test_only_excels_quotes_leave_a_tab_file(save):
    path = save("a.txt", 'context\tutterance\n"Jaws"\t"5"" wide"\n"a; b"\t"c\nd"\n')
    assert dialogues(path) == [(['"Jaws"'], '5" wide'), (["a; b"], "c\nd")]


@given(st.lists(st.text(st.sampled_from("ab'\" ,[]().\\\n西"), max_size=40), max_size=5))
def test_list_cells_give_back_any_turns(turns):
    import numpy as np

    for cell in (json.dumps(turns), str(turns), str(tuple(turns)), str(np.array(turns, dtype=object))):
        assert list_cell(cell, "context") == turns


@pytest.mark.parametrize("cell", ['("Jaws")', '("a") or ("b")', "[1] See above", "(see below)"])
def test_brackets_in_a_turn_are_text(cell):
    assert list_cell(cell, "context") is None


def test_phrases_and_ids_are_lists(save, tmp_path):
    cells = [["context", "utterance", "Contains", "lacks", "gold"], ["a", "b", "['x' 'y']", "", "[1 2]"]]
    cells.append(["a", "b", "x or y", '["z"]', "7"])
    table = save("a.csv", "\n".join(map(",".join, cells)))
    for path in (table, workbook(tmp_path / "a.xlsx", rows=cells), copy(table, "o.jsonl")):
        rows = read_rows(path, FileOptions(columns={"relevant": "gold"}))
        assert [[row[name] for name in ("contains", "lacks", "relevant")] for row in rows] == [
            [["x", "y"], [], ["1", "2"]],
            [["x or y"], ["z"], ["7"]],
        ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", "context,utterance", "is not an .xlsx workbook"),
        ("a.parquet", "context,utterance", "not a whole Parquet file"),
        ("a.csv.gz", gzip.compress(b"context,utterance\na,b\n")[:-9], "not a whole gzip file"),
        ("a.json", '\n[\n{"utterance": "a"}\n{}]', "line 4: invalid JSON"),
        ("a.json", json.dumps([ROW, {"context": []}]), "item 2: no 'utterance' column"),
        ("a.json", '[{"rewrite_turn": [{}]}]', "item 1: not in the format of DIR"),
        ("a.csv", "context,utterance\n['a' ... 'b'],c\n", "line 2: the context starts like a JSON list"),
        ("a.csv", "context,utterance,\na,b, c,\n", "line 2: expected 3 cells, found 4"),
        ("a.csv", "Kites\n群,谁,话\n1,a,b\n", r"header \(line 2\).*found '群', '谁', '话'"),
        ("a.csv", "chat_id,role,body\n1,user,a\n", "no 'text' column"),
        ("a.jsonl", '{"messages": [{"role": "user", "body": "a"}]}', "line 1: .*'body'"),
    ],
    ids=range(11),
)
def test_a_fault_is_named(save, name, content, message):
    with pytest.raises(ValueError, match=message):
        dialogues(save(name, content))


@pytest.mark.parametrize(("saved", "passed"), [("cp1252", "utf-8"), ("cp1252", "gbk"), ("utf-16", "utf-8")])
def test_advice_on_encodings_fits(save, saved, passed):
    path = save("a.csv", "context,utterance\nA café,b\n".encode(saved))
    with pytest.raises(ValueError, match="--encoding utf-16" if saved == "utf-16" else "--encoding, or save") as error:
        dialogues(path, encoding=passed)
    assert "gbk" not in str(error.value).rpartition(" text.")[2]
    assert dialogues(path, encoding=saved) == [(["A café"], "b")]


def test_a_logs_own_roles_are_refused_until_mapped(save):
    path = save("log.csv", "chat_id,sender,text\n1,Customer,a\n1,Desk,b\n1,memo,x\n1,Customer,c\n")
    with pytest.raises(ValueError, match="line 3: unknown role 'Desk'; map it with --role Desk="):
        dialogues(path)
    assert dialogues(path, roles={"desk": "assistant", "memo": "ignore"})[-1] == (["a", "b", ""], "c")


def test_an_unknown_role_in_messages_warns_once(save, caplog):
    line = json.dumps({"messages": [{"role": "desk", "content": "a"}, MESSAGES[2]]}) + "\n"
    assert dialogues(path := save("a.jsonl", line * 2)) == [([""], U)] * 2
    (warning,) = caplog.messages
    assert "line 1: messages with the unknown role 'desk'" in warning
    assert dialogues(path, roles={"desk": "assistant"}) == [(["a"], U)] * 2


def test_a_log_may_hold_parts_and_tools(save):
    said = [("user", [{"text": Q}]), ("tool", {"size": 2}), ("user", [{"type": "tool_result"}]), ("user", U)]
    path = save("a.jsonl", "\n".join(json.dumps({"chat_id": 1, "role": r, "content": c}) for r, c in said))
    assert dialogues(path) == [([], Q), ([Q, "", ""], U)]


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("2031-05-04T10:00:00+02:00", "2031-05-04T09:00:00Z"),
        ("999999999", "1000000000.5"),
        ("5/4/2031 11:59 AM", "5/4/2031 1:00 PM"),
        ("31.05.2031 23:00", "01.06.2031 00:00"),
        ("2031/5/9 9:00", "2031/5/10 8:00"),
    ],
)
def test_a_log_that_runs_backwards_is_refused(save, early, late):
    def log(first, second):
        rows = f"1,{first},user,a\n2,{early},user,x\n1,{first},bot,b\n1,{second},user,c\n"
        return save("log.csv", "chat_id,Created At,role,text\n" + rows)

    assert dialogues(log(early, late))[-1] == (["a", "b"], "c")
    with pytest.raises(ValueError, match="line 5: the timestamps run backwards"):
        dialogues(log(late, early))


@pytest.mark.parametrize(("first", "second"), [("01/06/2031", "06/01/2031"), ("2.5", "0.4")])
def test_doubtful_times_refuse_nothing(save, first, second):
    path = save("log.csv", f"chat_id,time,role,text\n1,{first},user,a\n1,{second},user,b\n")
    assert dialogues(path)[-1] == (["a"], "b")


def test_a_killed_runs_draft_is_gone_after_the_next(tmp_path):
    script = (
        "import os, sys, pathlib, rast.support.atomic as a\nwith a.replacing(pathlib.Path(sys.argv[1])): os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", script, path := tmp_path / "o[1].csv"])
    assert len(list(tmp_path.iterdir())) == 1
    (running := tmp_path / f".o[1].csv.{os.getppid()}.part").touch()
    with replacing(path):
        pass
    assert set(tmp_path.iterdir()) == {path, running}


def test_text_files_need_no_heavy_library(save):
    script = """import sys, rast.cli, rast.data.predicting
from rast.data.corpora import Corpora
from rast.data.output import write_rows
from pathlib import Path
write_rows(Corpora().rows(sys.argv[1], "train"), Path(sys.argv[1] + ".jsonl"))
assert Corpora().rows(sys.argv[1] + ".jsonl", "train")
print(*{"torch", "transformers", "datasets", "pandas", "pyarrow", "openpyxl"} & set(sys.modules))"""
    path = save("a.csv", "context,utterance,rewrite\na,b,c\n")
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "\n"


@pytest.mark.parametrize(("name", "library"), [("a.xlsx", "openpyxl"), ("a.parquet", "pyarrow")])
def test_a_missing_library_is_named(monkeypatch, name, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(MissingExtraError, match=f"needs {library}"):
        write_rows([], Path(name))
