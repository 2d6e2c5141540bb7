import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny import FIXTURES, ROOT, TOKENIZERS, make_tokenizer, python, random_model, toy_rows

from rast import Rewriter
from rast.core.processing_rast import RastProcessor
from rast.core.settings_rast import Settings
from rast.hub.folders import export_model
from rast.inference.adapter import Adapter
from rast.inference.loading import load_model
from rast.inference.onnx_backend.graphs import name_graphs
from rast.inference.onnx_backend.model import load_onnx_model
from rast.inference.onnx_backend.tokenizer import PlainTokenizer

DIALOGUES = [*toy_rows()[:6], ["西安天气", "好"], ["who owns the old mill " * 30] * 5 + ["is it big"], ["alone"]]


@pytest.fixture(scope="module")
def exported(model_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    export_model(str(model_folder), folder, onnx=True)
    return folder


@pytest.fixture
def copy(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "model")


def edit_config(folder, encoder=None, **settings):
    config = json.loads((folder / "config.json").read_bytes()) | settings
    config["encoder_config"] |= encoder or {}
    (folder / "config.json").write_text(json.dumps(config))


def assert_like_torch(folder, **options):
    exact, fast = (
        Rewriter.from_pretrained(folder, backend=backend, **options).rewrite_batch(DIALOGUES)
        for backend in ("torch", "onnx")
    )
    assert [result.edits for result in fast] == [result.edits for result in exact]
    for field in ("score", "confidence"):
        assert [getattr(each, field) for each in fast] == pytest.approx(
            [getattr(each, field) for each in exact], abs=1e-4
        )


def test_an_exported_folder_needs_no_cache_and_its_graphs_hold_no_weights_or_paths(exported, tmp_path):
    assert_like_torch(exported, cache_dir=tmp_path)
    assert not list(tmp_path.iterdir())
    graphs = b"".join(path.read_bytes() for path in exported.glob("onnx/*.onnx"))
    assert not any(str(path).encode() in graphs for path in (ROOT, sys.prefix))
    matrices = [weight for weight in load_file(exported / "model.safetensors").values() if weight.dim() == 2]
    assert not any(weight[-1].numpy().tobytes() in graphs for weight in matrices)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_the_same_graphs_run_other_weights_in_half_precision(copy, dtype):
    weights = random_model(make_tokenizer("wordpiece"), seed=1).state_dict()
    save_file({name: weight.to(dtype) for name, weight in weights.items()}, copy / "model.safetensors")
    assert_like_torch(copy)


def test_an_adapter_is_merged_once_and_again_when_it_changes(model_folder, tmp_path):
    model, tokenizer = load_model(model_folder)
    # As in the first BERT checkpoints: under a prefix, and with the old names of the layer norms.
    base = {f"bert.{name}": weight for name, weight in model.encoder.state_dict().items()}
    base = {name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): base[name] for name in base}
    (tmp_path / "encoder").mkdir()
    save_file(base, tmp_path / "encoder" / "model.safetensors")
    weights = {name: weight for name, weight in model.state_dict().items() if not name.startswith("encoder.")}
    for count in (1, 2):
        torch.manual_seed(count)
        for name, layer in model.encoder.named_modules():
            if isinstance(layer, torch.nn.Linear):
                weights[f"encoder.{name}.lora_A.weight"] = torch.randn(2, layer.in_features) / 5
                weights[f"encoder.{name}.lora_B.weight"] = torch.randn(layer.out_features, 2) / 5
        Adapter(str(tmp_path / "encoder"), None, 2, 3.0, weights).write(tmp_path / "adapter", model.config, tokenizer)
        assert_like_torch(tmp_path / "adapter")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("rast.inference.onnx_backend.store.pack", None)
            Rewriter.from_pretrained(tmp_path / "adapter", backend="onnx")
    assert len({path.stat().st_mode for path in (tmp_path / "adapter").iterdir()}) == 1


def test_int8_comes_close_and_does_without_a_cache_that_it_cannot_write(exported, caplog):
    exact, tokenizer = load_onnx_model(exported, None, 1)
    rough, _ = load_onnx_model(exported, None, 1, int8=True, cache_dir=exported / "config.json")
    assert "Cannot write the ONNX cache" in caplog.text
    processor = RastProcessor(exact.config, tokenizer)
    arrays = processor.arrays([processor.window(DIALOGUES[-2])])
    inputs = {name: arrays[name] for name in ("input_ids", "token_type_ids", "hint_ids")}
    states = [model.encoder_session.run(None, inputs)[0] for model in (exact, rough)]
    assert 0 < np.abs(states[0] - states[1]).max() < 0.02


@pytest.mark.parametrize(
    ("change", "renamed"),
    [
        ({"encoder": {"hidden_act": "relu"}}, "encoder"),
        ({"encoder": {"hidden_size": 64}}, "encoder heads"),
        *(({key: value}, "encoder") for key, value in {"hints": False, "window": 32, "window_style": "chat"}.items()),
        *(({key: value}, "heads") for key, value in {"insert_from": 1.0, "length_bonus": 0.1, "max_edits": 2}.items()),
        *(({key: value}, "heads") for key, value in {"max_spans": 1, "connectives": ["a"], "candidates": 3}.items()),
        ({"threshold": 0.9, "calibration": [1] * 6, "encoder": {"_name_or_path": "elsewhere"}}, ""),
    ],
)
def test_a_graphs_name_follows_what_is_in_it(copy, change, renamed):
    edit_config(copy, max_edits=1)
    before = name_graphs(copy)
    edit_config(copy, **change)
    assert [
        part for part in before._fields if getattr(before, part) != getattr(name_graphs(copy), part)
    ] == renamed.split()


def test_batches_and_threads_give_what_single_calls_give(exported):
    rewriter = Rewriter.from_pretrained(exported, backend="onnx", threads=2)
    with ThreadPoolExecutor(4) as pool:
        singles = list(pool.map(rewriter.rewrite, DIALOGUES))
    batch = rewriter.rewrite_batch(DIALOGUES)
    assert [result.edits for result in batch] == [result.edits for result in singles]
    assert [result.score for result in batch] == pytest.approx([result.score for result in singles], abs=1e-4)
    assert [result.changed for result in batch] == [True] * 8 + [False]


def test_two_processes_share_one_conversion_of_planned_edits(exported, tmp_path):
    folder, tokenizer = tmp_path / "model", make_tokenizer("unigram")
    settings = {"window_style": "chat", "late_hints": True, "max_edits": 2, "candidates": 2, "max_spans": 1}
    random_model(tokenizer, encoder="distilbert", **settings).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    shutil.copytree(exported / "onnx", folder / "onnx")  # another model's
    script = """import logging, sys, rast
logging.getLogger("rast").addHandler(logging.StreamHandler(sys.stdout))
logging.getLogger("rast").setLevel("INFO")
print(rast.Rewriter.from_pretrained("model", backend="onnx", cache_dir="cache").rewrite(["a kite", "is it"]).changed)"""
    with ThreadPoolExecutor(2) as pool:
        printed = "".join(pool.map(lambda _: python("-c", script, cwd=tmp_path), range(2)))
    assert (printed.count("Converting"), printed.count("True")) == (1, 2)
    assert_like_torch(folder, cache_dir=tmp_path / "cache")


@pytest.mark.parametrize(
    ("graphs", "place"),
    [("onnx-v1/encoder-*", "."), ("onnx-v1/*", "."), ("onnx-v1/*", "cache/rast"), ("onnx-v2/*", "onnx")],
)
def test_stored_graphs_give_what_torch_gives(tmp_path, monkeypatch, graphs, place):
    monkeypatch.setitem(sys.modules, "onnxscript", None)  # so it cannot be converted again
    folder = shutil.copytree(FIXTURES / "model-v1", tmp_path / "model")
    (folder / place).mkdir(parents=True, exist_ok=True)
    for graph in FIXTURES.glob(graphs):
        shutil.copy(graph, folder / place)
    for backend in ("torch", "onnx", "onnx-int8"):
        rewriter = Rewriter.from_pretrained(folder, backend=backend, cache_dir=folder / "cache")
        assert rewriter.rewrite(["Tell me about red kite.", "Is it big?"]).text == "Is red kite big?"


@pytest.mark.parametrize("kind", TOKENIZERS)
def test_the_tokenizer_needs_no_transformers(tmp_path, kind):
    tokenizer = make_tokenizer(kind)
    tokenizer.save_pretrained(tmp_path)
    theirs, ours = (RastProcessor(Settings(), each) for each in (tokenizer, PlainTokenizer(tmp_path)))
    for dialogue in [*DIALOGUES, ["A [SEP] café 🙂 \u200b", "is [CLS] it"]]:
        assert ours.window(dialogue) == theirs.window(dialogue)


def test_a_damaged_graph_or_an_unwritable_cache_says_what_to_do(copy, model_folder):
    graph = copy / "onnx" / name_graphs(copy).encoder
    graph.write_bytes(graph.read_bytes()[:100])
    with pytest.raises(ValueError, match="delete it"):
        Rewriter.from_pretrained(copy, backend="onnx")
    with pytest.raises(OSError, match="rast export --onnx"):
        Rewriter.from_pretrained(model_folder, backend="onnx", cache_dir=graph)


@pytest.mark.parametrize("backend", ["torch", "onnx"])
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tokenizer.json", None, "lacks tokenizer.json"),
        ("tokenizer.json", '{"version": ', r"tokenizer\.json is damaged"),
        ("tokenizer.json", "{}", r"tokenizer\.json"),
        ("tokenizer_config.json", "{", r"tokenizer_config\.json is damaged"),
        ("config.json", "[]", r"config\.json is damaged"),
        ("rast_adapter.json", "", r"rast_adapter\.json is damaged"),
        ("rast_adapter.json", '{"format_version": 1}', r"rast_adapter\.json is damaged \(it lacks 'encoder'"),
        ("model.safetensors", "cut short", "weights of .* are damaged"),
    ],
)
def test_a_damaged_folder_names_the_file(copy, backend, name, content, message):
    (copy / name).unlink() if content is None else (copy / name).write_text(content)
    with pytest.raises((ValueError, OSError), match=message):
        Rewriter.from_pretrained(copy, backend=backend)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backend": "torch", "threads": 2}, "onnx backend"),
        ({"backend": "onnx", "threads": 0}, "from 1"),
        ({"backend": "onnx-int8", "device": "meta"}, "on the CPU"),
        ({"backend": "jax"}, "Unknown backend"),
    ],
)
def test_options_that_do_not_fit_the_backend_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Rewriter.from_pretrained(**options)
