"""Tiny tokenizers, models and rows, built without a download."""

import itertools
import json
import os
import socket
import string
import subprocess
import sys
from pathlib import Path

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from rast import RastConfig, RastModel

ROOT = Path(__file__).parents[1]
FIXTURES = Path(__file__).parent / "fixtures"
TOKENIZERS = ("wordpiece", "bpe", "unigram")

NAMES = ["red kite", "old mill", "blue lake", "sea fort", "tin roof", "oak door", "ice cave", "salt mine"]
_QUESTIONS = ["Is {} big?", "Who owns {}?", "Where is {} now?", "Can I see {} today?"]
_WORDS = sorted({*" ".join(NAMES).split(), *"is big who owns where now can i see today tell me about it the".split()})
_CHARACTERS = [*string.ascii_lowercase, *string.digits, *string.punctuation, *"你他她它的是好不天气西安吗"]
_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]


def toy_rows():
    """A task that a tiny model learns in seconds: half of the rows need a name for `it`."""
    return [
        {"context": [f"Tell me about {name}."], "utterance": question.format(said), "rewrite": question.format(name)}
        for name, question in itertools.product(NAMES, _QUESTIONS)
        for said in ("it", name)
    ]


def make_tokenizer(kind):
    if kind == "wordpiece":
        pieces = [*_CHARACTERS, *(f"##{c}" for c in _CHARACTERS), *_WORDS]
    elif kind == "bpe":
        pieces = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "Ġi", "Ġit"]
    else:
        pieces = ["▁", *_CHARACTERS, *(f"▁{word}" for word in _WORDS)]
    vocabulary = {piece: index for index, piece in enumerate(dict.fromkeys([*_SPECIAL, *pieces]))}
    if kind == "wordpiece":
        core = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
        core.normalizer, core.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    elif kind == "bpe":
        core = Tokenizer(models.BPE(vocabulary, [("Ġ", "i"), ("Ġi", "t")]))
        core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    else:
        core = Tokenizer(models.Unigram([(piece, -1.0) for piece in vocabulary], unk_id=1))
        core.normalizer, core.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    core.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    names = dict(zip(("pad_token", "unk_token", "cls_token", "sep_token"), _SPECIAL, strict=True))
    return PreTrainedTokenizerFast(tokenizer_object=core, **names)


def encoder_config(tokenizer, kind="bert", width=32):
    sizes = {"hidden_size": width, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": width}
    if kind == "distilbert":
        sizes = {"dim": width, "n_layers": 1, "n_heads": 2, "hidden_dim": width}
    return AutoConfig.for_model(kind, vocab_size=len(tokenizer), max_position_embeddings=66, pad_token_id=0, **sizes)


def save_encoder(folder, width=32):
    torch.manual_seed(0)
    tokenizer = make_tokenizer("wordpiece")
    AutoModel.from_config(encoder_config(tokenizer, width=width)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def random_model(tokenizer, seed=0, encoder="bert", **settings):
    """Its large random heads make wild edits, which is what the guarantees have to survive."""
    torch.manual_seed(seed)
    defaults = {"max_spans": 3, "connectives": ["的", "the", "'s"], "hints": True, "change_head": True}
    settings = {**defaults, "head_size": 8, "window": 64, "threshold": 0.0, **settings}
    model = RastModel(RastConfig(encoder_config=encoder_config(tokenizer, encoder), **settings)).eval()
    for parameter in model.heads.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return model


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def read_jsonl(text):
    return [json.loads(line) for line in text.split("\n") if line]


def python(*arguments, cwd, **environment):
    """Run another interpreter, and return what it printed."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def launch_two(script, *arguments, cwd):
    """Run a script in two real CPU processes, over loopback."""
    (cwd / "script.py").write_text(script)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = ["-m", "accelerate.commands.launch", "--config_file", ROOT / "train_scripts/accelerate/multi_gpu.yaml"]
    launch += ["--num_processes", 2, "--main_process_ip", "127.0.0.1", "--main_process_port", port]
    environment = {"ACCELERATE_USE_CPU": "true", "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    python(*launch, "script.py", *arguments, cwd=cwd, **environment)
