import os
import tempfile
from typing import NamedTuple

_CACHE = tempfile.TemporaryDirectory()
os.environ |= {
    "HAYSTACK_TELEMETRY_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    **{f"HF_{name}_CACHE": f"{_CACHE.name}/{name}" for name in ("ASSETS", "DATASETS", "MODULES", "METRICS")},
    # Threads only slow tiny models down.
    "OMP_NUM_THREADS": "1",
}

import pytest  # noqa: E402
import yaml  # noqa: E402
from hypothesis import settings  # noqa: E402
from llm_stand_in import LlmStandIn  # noqa: E402
from tiny import make_tokenizer, random_model, save_encoder, toy_rows, write_jsonl  # noqa: E402
from zoo import make_zoo  # noqa: E402

from rast.cli import main  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def error(self):
        """The one line that a user's mistake gives."""
        assert self.status != 0
        (line,) = [line for line in self.err.splitlines() if line.startswith("error: ")]
        assert "Traceback" not in self.err
        return line


@pytest.fixture
def rast(capsys):
    def run(*arguments):
        capsys.readouterr()
        return Outcome(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    folder, tokenizer = tmp_path_factory.mktemp("model"), make_tokenizer("wordpiece")
    random_model(tokenizer).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def toy_file(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("rows") / "toy.jsonl", toy_rows())


@pytest.fixture
def llm():
    with LlmStandIn() as stand_in:
        yield stand_in


@pytest.fixture
def zoo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_zoo(tmp_path)


@pytest.fixture
def recipe(tmp_path, encoder_folder, toy_file):
    def write(**changes):
        values = {
            "encoder": str(encoder_folder),
            "model": {"max_spans": 2, "head_size": 16, "hints": True, "change_head": True},
            "train": [{"data": str(toy_file)}],
            "max_steps": 4,
            "batch_size": 8,
            "learning_rate": 0.01,
            "precision": "fp32",
            "dropout": 0,
            "output_dir": str(tmp_path / "out"),
        }
        path = tmp_path / "recipe.yaml"
        path.write_text(yaml.safe_dump(values | changes))
        return path

    return write
