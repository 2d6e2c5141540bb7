import json
import threading

import evaluate
import pytest
from hub_stand_in import TOKEN, UNPAID, Hub, Repo
from huggingface_hub import ModelCard
from tiny import python, toy_rows

from rast import Rewriter

DIALOGUE = ["Tell me about red kite.", "Is it big?"]
PUSH = """
import io, json, os, sys
from contextlib import redirect_stderr, redirect_stdout
from rast.cli import main
outcomes = {}
for name, command in json.loads(sys.argv[1]).items():
    if name == "logged out":
        del os.environ["HF_TOKEN"]
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main(command)
    outcomes[name] = (err if status else out).getvalue().strip()
print(json.dumps(outcomes))
"""
PULL = """
import json, sys
sys.modules["rast"] = None
import datasets, evaluate
from huggingface_hub import snapshot_download
from transformers import AutoModel, AutoTokenizer
datasets.config.USE_PARQUET_EXPORT = False
dialogue = json.loads(sys.argv[1])
model = AutoModel.from_pretrained("org/rast-zh", trust_remote_code=True)
(result,) = model.rewrite([dialogue], AutoTokenizer.from_pretrained("org/rast-zh", trust_remote_code=True))
snapshot_download("org/rast-zh", local_dir="endpoint")
metric = evaluate.load("org/rewrite-metric")
print(json.dumps({
    "model": result.to_dict(),
    "rewrites": list(datasets.load_dataset("org/rewrite")["train"]["rewrite"]),
    "em": metric.compute(predictions=["a", "b"], references=["a", "c"], sources=["a", "b"])["em"],
}))
"""
HANDLE = """
import json, runpy, sys
sys.modules |= dict.fromkeys(["rast", *sys.argv[2:]])
handle, dialogue = runpy.run_path("endpoint/handler.py")["EndpointHandler"]("endpoint"), json.loads(sys.argv[1])
strict = handle({"inputs": [dialogue], "parameters": {"threshold": 1}})
print(json.dumps([handle({"inputs": dialogue})["edits"], strict[0]["text"]]))
"""


@pytest.fixture(scope="module")
def hub():
    with Hub() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def against(hub, home, script, argument):
    """Run with an empty cache, and the stand-in as the only Hub."""
    caches = {f"HF_{name}_CACHE": str(home / name) for name in ("HUB", "DATASETS", "MODULES", "METRICS")}
    settings = {"HF_ENDPOINT": hub.url, "HF_HOME": str(home), "HF_TOKEN": TOKEN, "HF_HUB_DISABLE_XET": "1"}
    return json.loads(python("-c", script, json.dumps(argument), cwd=home, **caches, **settings))


@pytest.fixture(scope="module")
def pushed(hub, model_folder, toy_file, tmp_path_factory):
    home = tmp_path_factory.mktemp("push")
    (home / "model").mkdir()
    (home / "model" / ".env").write_text("SECRET=1")
    hub.repos["model", "org/open"] = Repo(private=False)
    model = ["export", "--model", str(model_folder)]
    commands = {
        "model": [*model, "model", "--push", "org/rast-zh"],
        "data": ["data", "export", str(toy_file), "data", "--push", "org/rewrite"],
        "metric": ["export", "--metric", "metric", "--push", "org/rewrite-metric", "--public"],
        "space": ["export", "--space", "space", "--push", "org/demo"],
        "unpaid": ["export", "--space", "unpaid", "--push", "free/demo"],
        "unpaid metric": ["export", "--sql-metric", "sql", "--push", "free/metric", "--public"],
        "already public": [*model, "never", "--push", "org/open"],
        "logged out": [*model, "never", "--push", "org/other"],
    }
    outcomes = against(hub, home, PUSH, commands)
    assert not (home / "never").exists()
    return outcomes


def test_a_push_is_private_unless_asked_otherwise(hub, pushed):
    assert pushed["model"] == f"{hub.url}/org/rast-zh"
    assert {name for (_, name), repo in hub.repos.items() if repo.private} == {"org/rast-zh", "org/rewrite", "org/demo"}
    assert not hub.repos["space", "org/rewrite-metric"].private
    assert "pass --public" in pushed["already public"]
    assert not hub.repos["model", "org/open"].files
    assert "hf auth login" in pushed["logged out"]


def test_a_free_account_can_push_a_metric_and_is_told_why_not_the_demo(hub, pushed):
    assert "paid account" in pushed["unpaid"]
    assert f"402: {UNPAID}" in pushed["unpaid"]
    files = hub.repos["space", "free/metric"].files
    assert b"sdk: static" in files["README.md"]
    assert b"evaluate.load" in files["index.html"]


def test_only_our_files_go_up(hub, pushed):
    files = hub.repos["model", "org/rast-zh"].files
    assert ".env" not in files
    assert b'model="org/rast-zh"' in files["README.md"]
    assert {"app.py", "rast/core/modeling_rast.py", "rast/space/page.py"} <= set(hub.repos["space", "org/demo"].files)


def test_what_was_pushed_loads_without_rast(hub, pushed, model_folder, tmp_path):
    expected = Rewriter.from_pretrained(model_folder).rewrite(DIALOGUE).to_dict()
    assert against(hub, tmp_path, PULL, DIALOGUE) == {
        "model": expected,
        "rewrites": [row["rewrite"] for row in toy_rows()],
        "em": 50,
    }
    handled = python("-c", HANDLE, json.dumps(DIALOGUE), "torch", "transformers", "filelock", cwd=tmp_path)
    assert json.loads(handled) == [expected["edits"], DIALOGUE[-1]]
    assert "transformers" not in (tmp_path / "endpoint" / "requirements.txt").read_text()


def test_a_model_that_does_not_convert_is_exported_for_torch(rast, model_folder, tmp_path, monkeypatch):
    def refuse(folder):
        raise ValueError("no such operator")

    monkeypatch.setattr("rast.inference.onnx_backend.store.add_graphs", refuse)
    assert "no such operator" in rast("export", "--model", model_folder, "--onnx", tmp_path / "endpoint").error
    assert "so it needs torch" in rast("export", "--model", model_folder, tmp_path / "endpoint").err
    edits = Rewriter.from_pretrained(model_folder).rewrite(DIALOGUE).to_dict()["edits"]
    assert json.loads(python("-c", HANDLE, json.dumps(DIALOGUE), cwd=tmp_path)) == [edits, DIALOGUE[-1]]


def test_the_card_of_a_trained_model_has_its_scores_and_no_paths(rast, recipe, tmp_path):
    assert rast("train", recipe()).status == 0
    assert rast("export", "--model", tmp_path / "out", "--no-onnx", tmp_path / "mine").status == 0
    card = ModelCard.load(tmp_path / "mine" / "README.md")
    dev = json.loads((tmp_path / "out" / "training.json").read_bytes())["dev"]
    assert {result.metric_type: result.metric_value for result in card.data.eval_results}["em"] == round(dev["em"], 1)
    assert card.data.license == "other"
    for path in (tmp_path / "mine").iterdir():
        assert str(tmp_path.parent).encode() not in path.read_bytes(), path

    (tmp_path / "mine" / "README.md").write_text(f"{card}\n## My notes\n\nKeep these.\n")
    assert rast("export", "--model", tmp_path / "mine", "--no-onnx", tmp_path / "again").status == 0
    again = ModelCard.load(tmp_path / "again" / "README.md").text
    assert "Keep these." in again
    assert again.count("pipeline(") == again.count('model="again"') == 1


def test_the_metric_folder_loads_under_any_name(rast, tmp_path):
    assert rast("export", "--metric", tmp_path / "my-metric").status == 0
    metric = evaluate.load(str(tmp_path / "my-metric"))
    assert metric.compute(predictions=["a b"], references=["a b"], sources=["b"])["em"] == 100


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ([], "Say what to export"),
        (["--metric", "--space"], "Say what to export"),
        (["--metric", "--public"], "goes with --push"),
        (["--metric", "--push", "name"], "name the owner"),
        (["--space", "--model", "nowhere"], "Unknown model"),
    ],
)
def test_a_refused_export_writes_nothing(rast, tmp_path, flags, advice):
    assert advice in rast("export", *flags, tmp_path / "folder").error
    assert not (tmp_path / "folder").exists()
