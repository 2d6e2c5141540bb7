import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from tiny import FIXTURES, ROOT, make_tokenizer, python, random_model, toy_rows

from rast import Rewriter
from rast.core.processing_rast import RastProcessor
from rast.hub.folders import export_model
from rast.inference.loading import load_model
from rast.inference.onnx_backend.model import load_onnx_model
from rast.inference.onnx_backend.quantisation import quantise

DIALOGUES = [*toy_rows()[:6], ["西安天气", "好"], ["who owns the old mill " * 30] * 5 + ["is it big"], ["alone"]]


@pytest.fixture(scope="module")
def exported(model_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    export_model(str(model_folder), folder, onnx=True)
    return folder


def assert_like_torch(folder, **hub):
    (exact, tokenizer), (fast, _) = load_model(folder), load_onnx_model(folder, None, 1, **hub)
    processor = RastProcessor(exact.config, tokenizer)
    batch = processor.collate([processor.window(dialogue) for dialogue in DIALOGUES[:-1]])
    inputs = [batch[name] for name in ("input_ids", "attention_mask", "token_type_ids", "hint_ids")]
    real = batch["attention_mask"].bool()
    torch.testing.assert_close(fast.encode(*inputs)[real], exact.encode(*inputs)[real], atol=0.02, rtol=0)
    # On the same states, the graph of the heads chooses what torch's heads choose.
    graph = fast.rewrite(DIALOGUES, processor, threshold=0)
    assert fast.heads_session
    exact.encode = fast.encode
    plain = exact.rewrite(DIALOGUES, processor, threshold=0)
    assert [result.edits for result in graph] == [result.edits for result in plain]
    assert [result.score for result in graph] == pytest.approx([result.score for result in plain], abs=1e-4)


def test_an_exported_graph_needs_no_cache_and_names_no_path(exported, tmp_path):
    assert_like_torch(exported, cache_dir=tmp_path)
    assert not list(tmp_path.iterdir())
    encoder, heads = (graph.read_bytes() for graph in sorted(exported.glob("*.onnx")))
    assert b"MatMulInteger" in encoder
    assert not any(str(path).encode() in encoder + heads for path in (ROOT, sys.prefix))


def test_a_changed_decoding_setting_is_not_hidden_by_the_graph(exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "model")
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | {"insert_from": 1.0, "length_bonus": 1000.0}))
    before, after = (
        Rewriter.from_pretrained(path, backend="onnx").rewrite_batch(DIALOGUES) for path in (exported, folder)
    )
    assert [result.text for result in before] != [result.text for result in after]


def test_a_wide_encoders_huge_activation_spoils_only_its_own_block(tmp_path):
    random = np.random.default_rng(0)
    weight, states = (random.normal(size=size).astype(np.float32) for size in ((768, 16), (5, 768)))
    states[0, 0] = 1000
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 23]> g (float[5,768] x) => (float[5,16] y) { y = MatMul(x, w) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    quantise(model, 768, tmp_path / "graph.onnx")
    (product,) = onnxruntime.InferenceSession(tmp_path / "graph.onnx").run(None, {"x": states})
    np.testing.assert_allclose(product[1:], (states @ weight)[1:], atol=1)
    assert (tmp_path / "graph.onnx").stat().st_size < weight.nbytes / 3


def test_batches_and_threads_give_what_single_calls_give(exported):
    rewriter = Rewriter.from_pretrained(exported, backend="onnx", threads=2)
    with ThreadPoolExecutor(4) as pool:
        singles = list(pool.map(rewriter.rewrite, DIALOGUES))
    batch = rewriter.rewrite_batch(DIALOGUES)
    assert [result.edits for result in batch] == [result.edits for result in singles]
    assert [result.score for result in batch] == pytest.approx([result.score for result in singles], abs=1e-4)
    assert [result.changed for result in batch] == [True] * 8 + [False]


def test_two_processes_share_one_conversion_and_a_graph_of_other_weights_is_not_used(exported, tmp_path):
    folder, tokenizer = tmp_path / "model", make_tokenizer("unigram")
    random_model(tokenizer, encoder="distilbert", hints=False).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    for graph in exported.glob("*.onnx"):
        shutil.copy(graph, folder)
    script = """import logging, sys, rast
logging.getLogger("rast").addHandler(logging.StreamHandler(sys.stdout))
logging.getLogger("rast").setLevel("INFO")
print(rast.Rewriter.from_pretrained("model", backend="onnx", cache_dir="cache").rewrite(["a kite", "is it"]).changed)"""
    with ThreadPoolExecutor(2) as pool:
        printed = "".join(pool.map(lambda _: python("-c", script, cwd=tmp_path), range(2)))
    assert (printed.count("Converting"), printed.count("True")) == (1, 2)
    assert_like_torch(folder, cache_dir=tmp_path / "cache")


@pytest.mark.parametrize("graphs", ["encoder-*", "*"])
def test_stored_graphs_give_what_torch_gives(rast, tmp_path, monkeypatch, graphs):
    monkeypatch.setitem(sys.modules, "onnxscript", None)  # so it cannot be converted again
    shutil.copytree(FIXTURES / "model-v1", tmp_path / "model")
    for graph in FIXTURES.glob(f"onnx-v1/{graphs}.onnx"):
        shutil.copy(graph, tmp_path / "model")
    assert bool(load_onnx_model(tmp_path / "model", None, 1)[0].heads_session) == (graphs == "*")
    command = ["rewrite", "--model", tmp_path / "model", "Tell me about red kite.", "Is it big?"]
    assert rast(*command, "--backend", "onnx").out == rast(*command).out == "Is red kite big?\n"


def test_a_damaged_graph_or_an_unwritable_cache_says_what_to_do(exported, model_folder, tmp_path):
    shutil.copytree(exported, tmp_path / "model")
    (graph,) = tmp_path.glob("model/encoder-*.onnx")
    graph.write_bytes(graph.read_bytes()[:100])
    with pytest.raises(ValueError, match="delete it"):
        Rewriter.from_pretrained(tmp_path / "model", backend="onnx")
    with pytest.raises(OSError, match="rast export --onnx"):
        Rewriter.from_pretrained(model_folder, backend="onnx", cache_dir=graph)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threads": 2}, "onnx backend"),
        ({"backend": "onnx", "threads": 0}, "from 1"),
        ({"backend": "onnx", "device": "meta"}, "on the CPU"),
    ],
)
def test_options_that_do_not_fit_the_backend_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Rewriter.from_pretrained(**options)
