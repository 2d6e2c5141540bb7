"""Going on from a trained model, with another window, fewer layers or a teacher."""

from statistics import fmean

import torch
from tiny import encoder_config, make_tokenizer, random_model, toy_rows, write_jsonl
from transformers import AutoModel

from rast import Rewriter
from rast.core.processing_rast import RastProcessor
from rast.data.corpora import Corpora
from rast.inference.adapter import Adapter
from rast.training.batches import schedule, window_of
from rast.training.mixing import Mix
from rast.training.recipe import load_recipe
from rast.training.run import train


def test_a_chat_stage_then_a_shallower_student(recipe, tmp_path):
    tokenizer = make_tokenizer("wordpiece")
    config = encoder_config(tokenizer)
    config.num_hidden_layers = 2
    AutoModel.from_config(config).save_pretrained(tmp_path / "deep")
    tokenizer.save_pretrained(tmp_path / "deep")

    def stage(name, **changes):
        model = train(load_recipe(recipe(lora={"rank": 2}, output_dir=str(tmp_path / name), **changes)))
        return model.config, Adapter.read(tmp_path / name / "adapter").weights

    _, first = stage("first", encoder=str(tmp_path / "deep"))
    going_on = {"encoder": None, "start_from": str(tmp_path / "first/adapter")}
    chat = {"window_style": "chat", "max_edits": 2, "candidates": 2}
    config, second = stage("second", **going_on, model=chat, frozen_layers=1, short_windows=[12], keep_rate=True)
    moved = {name for name in first if ".lora_" in name and not torch.equal(first[name], second[name])}
    assert moved == {name for name in first if ".layer.1." in name}
    assert config.calibration != [1, 0, 0, 0, 1, 0]

    rows = [{key: row[key] for key in ("context", "utterance")} for row in toy_rows()]
    sources = [{"data": str(write_jsonl(tmp_path / "log.jsonl", rows)), "unlabelled": True}]
    teacher = str(tmp_path / "second/adapter")
    _, third = stage(
        "third", encoder=None, start_from=teacher, teacher=teacher, encoder_layers=1, model={}, train=sources
    )
    assert set(third) == {name for name in second if ".layer.1." not in name}
    assert Rewriter.from_pretrained(tmp_path / "third/adapter").rewrite(rows[0], threshold=0).changed


def test_a_windows_length_does_not_tell_follow_ups_from_complete_rows(recipe, tmp_path):
    far = [{**row, "context": [*row["context"], *["who owns the"] * 4]} for row in toy_rows()] * 4
    sources = [{"data": str(write_jsonl(tmp_path / "far.jsonl", far))}]
    settings = load_recipe(recipe(train=sources, dev=sources, short_windows=[16], max_steps=None, epochs=1))
    tokenizer = make_tokenizer("wordpiece")
    processor = RastProcessor(random_model(tokenizer).config, tokenizer)
    whole = {True: [], False: []}
    for row in schedule(Mix(settings, Corpora()), processor):
        whole[row["rewrite"] == row["utterance"]].append(not window_of(row, processor).truncated)
    assert fmean(whole[False]) > 0.7
    assert abs(fmean(whole[True]) - fmean(whole[False])) < 0.15
