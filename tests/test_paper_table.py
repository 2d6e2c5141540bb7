import runpy

from tiny import ROOT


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
