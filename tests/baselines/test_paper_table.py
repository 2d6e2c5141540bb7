import runpy
from argparse import Namespace

import pytest
from role_rows import role_rows
from tiny import ROOT, write_jsonl

from rast.training.recipe import load_recipe


@pytest.fixture(autouse=True)
def _beside_the_scripts(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")


def test_the_table_has_every_system_and_resumes(encoder_folder, tmp_path, capsys):
    (tmp_path / "corpus.txt").write_text("西安天气\t\t不好\t\t它好吗\t\t西安好吗\n" * 40, encoding="utf-8")
    (tmp_path / "test.txt").write_text("你\t好\t西安\t天气\t好吗\t好\t0\t\n" * 2, encoding="utf-8")
    main = runpy.run_path(ROOT / "benchmarks/paper_table.py")["main"]
    flags = [f"--data-dir={tmp_path}", f"--output-dir={tmp_path / 'runs'}", f"--encoder={encoder_folder}"]

    def table():
        main([*flags, "--layers=1", "--steps=2"])
        return capsys.readouterr().out.partition("### Tested")[2]

    first = table()
    assert sum(line.startswith("| ") for line in first.splitlines()) == 2 * 11
    assert "| Copy | 100.0 [100.0, 100.0]" in first
    assert first.count("minus its control") == 8
    written = {path: path.stat().st_mtime_ns for path in (tmp_path / "runs").rglob("*")}
    assert table() == first
    assert written == {path: path.stat().st_mtime_ns for path in (tmp_path / "runs").rglob("*")}


def test_the_csrl_row_runs_by_itself(encoder_folder, tmp_path, capsys):
    (tmp_path / "corpus.txt").write_text("西安天气\t\t不好\t\t它好吗\t\t西安好吗\n" * 40, encoding="utf-8")
    (tmp_path / "test.txt").write_text("你\t好\t西安\t天气\t好吗\t好\t0\t\n" * 2, encoding="utf-8")
    write_jsonl(tmp_path / "dev.jsonl", role_rows())
    main = runpy.run_path(ROOT / "benchmarks/paper_table.py")["main"]
    flags = [f"--data-dir={tmp_path}", f"--output-dir={tmp_path / 'runs'}", f"--encoder={encoder_folder}"]
    main([*flags, "--layers=1", "--steps=2", "--only", "trans-pg-csrl"])
    assert capsys.readouterr().out.count("| CSRL |") == 2
    assert sorted(path.name for path in (tmp_path / "runs").iterdir()) == ["csrl", "trans-pg-csrl"]
    with pytest.raises(SystemExit, match="choose from"):
        main([*flags, "--only", "srl"])


@pytest.mark.parametrize("language", ["zh", "en"])
def test_rl_on_a_bundled_model_differs_from_its_control_only_in_rl(language):
    systems = runpy.run_path(ROOT / "benchmarks/rl_gain.py")["systems"]
    _, *trained = systems(Namespace(language=language, steps=5, language_model=None))
    control, *others = (load_recipe(system.recipe, **system.settings) for system in trained)
    assert (control.start_from, control.rl) == (language, None)
    assert [other.rl.rewards for other in others] == [["bleu"], ["fluency"]]
    assert all(other.model_copy(update={"rl": None}) == control for other in others)
