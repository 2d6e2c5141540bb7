"""The runtime without torch. `.ci/run` also installs it for real."""

import json
import re
import tomllib

import pytest
from tiny import ROOT, python

from rast import Rewriter
from rast.inference.backends import Loader
from rast.inference.loading import bundled_names
from rast.inference.onnx_backend.bundle import needed_files
from rast.inference.onnx_backend.store import BUNDLED_GRAPHS

REMAKE = "run `python -m rast.inference.onnx_backend.bundle"
DIALOGUES = [
    ["你知道周杰伦吗？", "知道，他是歌手。", "他今年多大了？"],
    ["推荐两本书", "1. **三体**：科幻\n2. **活着**：写实", "第二本多少钱"],
    ["Name two kites.", "1. **Red kite**: common in Wales.\n2. **Black kite**: rare.", "What does the second one eat?"],
    ["Who wrote Dune?", "Frank Herbert.", "When did he write it?"],
    ["a", "b"],
]
SLIM = """
import io, json, sys
from contextlib import redirect_stderr, redirect_stdout
sys.modules |= dict.fromkeys(["torch", "transformers", "onnx", "onnxscript", "datasets", "peft", "pyarrow"])
from rast.cli import main
outcomes = []
for command in json.loads(sys.argv[1]):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main(command)
    outcomes.append((err if status else out).getvalue())
print(json.dumps(outcomes))
"""


def test_the_package_holds_the_graphs_of_its_models_and_no_others():
    assert set(BUNDLED_GRAPHS.iterdir()) == needed_files(), f"{REMAKE}`"


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_graph_does_what_todays_code_does(name):
    exact, fast = (Rewriter.from_pretrained(name, backend=each, threshold=0) for each in ("torch", "onnx"))
    for ours, theirs in zip(fast.rewrite_batch(DIALOGUES), exact.rewrite_batch(DIALOGUES), strict=True):
        assert ours.edits == theirs.edits, f"{REMAKE} --all`"
        assert ours.confidence == pytest.approx(theirs.confidence, abs=1e-3), f"{REMAKE} --all`"


def test_only_bundled_names_on_the_cpu_default_to_onnx_runtime(model_folder):
    assert Loader().backend_for("en") == "onnx"
    assert Loader().backend_for(model_folder) == Loader().backend_for("org/name") == "torch"
    assert Loader("cuda").backend_for("en") == Loader(backend="torch").backend_for("en") == "torch"


def test_without_torch_models_run_and_the_rest_names_the_remedy(rast, model_folder, toy_file, tmp_path):
    assert rast("export", "--model", "zh-small", tmp_path / "exported").status == 0
    rewrite = ["rewrite", "--backend", "auto"]
    working = [
        [*rewrite, "--model", "en", "What is a red kite?", "Is it big?"],
        [*rewrite, "--model", "exported", *DIALOGUES[0]],
        [*rewrite, "--model", "en", "--input", str(toy_file)],
    ]
    refused = [
        ["rewrite", "--backend", "torch", "a", "b"],
        [*rewrite, "--device", "cuda", "a", "b"],
        [*rewrite, "--model", str(model_folder), "a", "b"],
        ["export", "--model", "en", "never"],
        ["train", "finetune", "--data", str(toy_file)],
    ]
    commands = json.dumps(working + refused)
    english, chinese, rows, *errors = json.loads(python("-c", SLIM, commands, cwd=tmp_path, HF_ASSETS_CACHE="cache"))
    assert "red kite big?" in english
    assert chinese == "周杰伦今年多大了？\n"
    assert len(rows.splitlines()) == len(toy_file.read_text().splitlines())
    for error in errors:
        assert re.fullmatch(r"error: .* the slim install leaves out: run `pip install \.` .*\n", error)
    assert "rast export --onnx" in errors[2]


def test_every_dependency_has_a_floor_and_the_slim_install_has_the_same_ones():
    full = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    slim = re.findall(r"^\w.*", (ROOT / "requirements-runtime.txt").read_text(encoding="utf-8"), re.M)
    assert [line for line in full if ">=" not in line] == []
    assert set(slim) < set(full)
