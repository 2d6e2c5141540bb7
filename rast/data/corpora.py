"""Find labelled rows by a corpus's name or by a path."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.dialogue_rast import parse_dialogue
from .files import FileOptions, first_columns, read_rows
from .formats.table import need
from .rows import Row

if TYPE_CHECKING:
    from ..dataset_scripts import DialogueBuilder

_RECENT_TURNS = 3
_SPLIT_NAMES = {"dev": "validation", "valid": "validation"}


def is_corpus(name: str) -> bool:
    # Most paths are ruled out without `datasets`, which is slow to import and not in the slim install.
    corpus = name.partition(":")[0]
    return corpus.isidentifier() and corpus in _builders()


def check_rewrites(name: str) -> None:
    if is_corpus(name) and not _builders()[name.partition(":")[0]].has_rewrites:
        raise ValueError(f"{name} has no rewrites: it is for training and scoring a role labeller.")


@dataclass(frozen=True)
class Corpora:
    """Where local copies are, and how to read the user's files."""

    data_dir: Path | None = None
    files: FileOptions = field(default_factory=FileOptions)

    def builder(self, name: str) -> "DialogueBuilder":
        """`name` is a corpus, or `corpus:config`."""
        corpus, _, config = name.partition(":")
        if corpus not in (builders := _builders()):
            raise ValueError(f"'{name}' is neither a file nor a corpus. The corpora are {', '.join(builders)}.")
        configs = builders[corpus].builder_configs
        if config and config not in configs:
            raise ValueError(f"{corpus} has no config '{config}'; it has {', '.join(configs) or 'none'}.")
        return builders[corpus](config_name=config or None, data_dir=self.data_dir)

    def splits(self, name: str) -> list[str]:
        """A file has the one split `train`, as in `load_dataset`."""
        if _is_file(name):
            return ["train"]
        return list(_load_export(name) if _is_export(name) else self.builder(name).split_files())

    def rows(self, name: str, split: str, required: Sequence[str] = ("rewrite",)) -> list[Row]:
        """A split of a corpus or of an exported folder, or all of a file, which may lie under `data_dir`."""
        name = self._located(name)
        if _is_file(name):
            return list(read_rows(name, self.files, required=required))
        split = _SPLIT_NAMES.get(split, split)
        if _is_export(name):
            return _load_export(name, split).to_list()
        if "rewrite" in required:
            check_rewrites(name)
        return list(self.builder(name).rows(split))

    def is_labelled(self, name: str) -> bool:
        return name == "-" or not _is_file(name) or "rewrite" in first_columns(name, self.files)

    def unlabelled(self, name: str) -> list[list[Row]]:
        """The rows of each dialogue in a file, or in `<data_dir>/<name>/dialogues.jsonl`, without rewrites."""
        path = Path(self._located(name))
        if not path.is_file() and self.data_dir:
            from ..dataset_scripts.base import local_folder

            path = local_folder(self.data_dir, name) / "dialogues.jsonl"
        if not path.is_file():
            raise FileNotFoundError(f"No unlabelled dialogues: put them in <--data-dir>/{name}/dialogues.jsonl.")
        if "turns" in first_columns(path, self.files):
            return [_turn_rows(turns) for turns in _dialogues(path, self.files)]
        return [[{key: row[key] for key in row if key != "rewrite"}] for row in read_rows(path, self.files)]

    def _located(self, name: str) -> str:
        under = Path(self.data_dir or "") / name
        return str(under) if not is_corpus(name) and not _is_file(name) and under.is_file() else name


def _builders() -> dict[str, type["DialogueBuilder"]]:
    need("datasets", "A name that is no file, such as a corpus's,")
    from ..dataset_scripts import BUILDERS

    return BUILDERS


def _load_export(folder: str, split: str | None = None) -> Any:
    need("datasets", "An exported folder")
    import datasets

    return datasets.load_dataset(folder, split=split)


def _dialogues(path: Path, options: FileOptions) -> Iterator[list[str]]:
    with options.open(path) as table:
        for line, fields, _ in table:
            try:
                context, utterance = parse_dialogue(fields["turns"], options.roles)
            except (ValueError, KeyError):
                raise ValueError(f"{table.place(line)}: expected a JSON object with a list of 'turns'.") from None
            yield [*context, utterance]


def _turn_rows(turns: list[str]) -> list[Row]:
    return [
        {"context": turns[max(0, index - _RECENT_TURNS) : index], "utterance": turns[index], "opening": turns[0]}
        for index in range(1, len(turns))
    ]


def _is_file(name: str) -> bool:
    return name == "-" or (not is_corpus(name) and Path(name).is_file())


def _is_export(name: str) -> bool:
    return not is_corpus(name) and (Path(name) / "README.md").is_file()
