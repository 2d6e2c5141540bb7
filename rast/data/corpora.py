"""Find labelled rows by a corpus's name or by a path."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import datasets

from ..dataset_scripts import BUILDERS, DialogueBuilder
from ..dataset_scripts.base import Row, local_folder, text_lines
from .files import FileOptions, read_rows

_SPLIT_NAMES = {"dev": "validation", "valid": "validation"}


def is_corpus(name: str) -> bool:
    return name.partition(":")[0] in BUILDERS


@dataclass(frozen=True)
class Corpora:
    """Where local copies are, and how to read the user's files."""

    data_dir: Path | None = None
    files: FileOptions = field(default_factory=FileOptions)

    def builder(self, name: str) -> DialogueBuilder:
        """`name` is a corpus, or `corpus:config`."""
        corpus, _, config = name.partition(":")
        if corpus not in BUILDERS:
            raise ValueError(f"'{name}' is neither a file nor a corpus. The corpora are {', '.join(BUILDERS)}.")
        configs = BUILDERS[corpus].builder_configs
        if config and config not in configs:
            raise ValueError(f"{corpus} has no config '{config}'; it has {', '.join(configs) or 'none'}.")
        return BUILDERS[corpus](config_name=config or None, data_dir=self.data_dir)

    def splits(self, name: str) -> list[str]:
        """A file has the one split `train`, as in `load_dataset`."""
        if _is_file(name):
            return ["train"]
        return list(datasets.load_dataset(name) if _is_export(name) else self.builder(name).split_files())

    def rows(self, name: str, split: str) -> list[Row]:
        """A split of a corpus or of an exported folder, or all of a file."""
        if _is_file(name):
            return list(read_rows(name, self.files, required=("rewrite",)))
        split = _SPLIT_NAMES.get(split, split)
        if _is_export(name):
            return datasets.load_dataset(name, split=split).to_list()
        return list(self.builder(name).rows(split))

    def dialogues(self, name: str) -> Iterator[list[str]]:
        """Unlabelled dialogues: JSON Lines with `turns`, in a file or in `<data_dir>/<name>/dialogues.jsonl`."""
        path = Path(name)
        if not path.is_file() and self.data_dir:
            path = local_folder(self.data_dir, name) / "dialogues.jsonl"
        if not path.is_file():
            raise FileNotFoundError(f"No unlabelled dialogues: put them in <--data-dir>/{name}/dialogues.jsonl.")
        for number, line in text_lines(path):
            try:
                yield json.loads(line)["turns"]
            except (ValueError, KeyError, TypeError):
                raise ValueError(f"{path}, line {number}: expected a JSON object with 'turns'.") from None


def _is_file(name: str) -> bool:
    return name == "-" or (not is_corpus(name) and Path(name).is_file())


def _is_export(name: str) -> bool:
    return not is_corpus(name) and (Path(name) / "README.md").is_file()
