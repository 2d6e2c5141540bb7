"""What all builders share. A corpus says where its files are, and how to read one."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import datasets
from datasets import List, Value

from rast.tagging import tag

Row = dict[str, Any]

TEXT, NUMBER = Value("string"), Value("int32")
_PIECE = {"text": TEXT, "turn": NUMBER, "start": NUMBER, "end": NUMBER}
FEATURES = {
    "id": TEXT,
    "context": List(TEXT),
    "utterance": TEXT,
    "rewrite": TEXT,
    "edits": List({"start": NUMBER, "end": NUMBER, "text": TEXT, "pieces": List(_PIECE)}),
    "covered": Value("bool"),
    "uncovered_reason": TEXT,
}


@dataclass
class DialogueConfig(datasets.BuilderConfig):
    """`max_spans` and `connectives` set the tag columns. The defaults are the paper's."""

    max_spans: int = 1
    connectives: tuple[str, ...] = ()
    source_hash: str = ""


class DialogueBuilder(datasets.GeneratorBasedBuilder):
    BUILDER_CONFIG_CLASS = DialogueConfig
    VERSION = datasets.Version("1.0.0")

    corpus: ClassVar[str]
    language: ClassVar[str]
    credit: ClassVar[str]
    licence: ClassVar[str]
    columns: ClassVar[Mapping[str, Any]] = {}
    # Each split's file names, of which the first that exists is read.
    files: ClassVar[Mapping[str, tuple[str, ...]]]
    # A zip archive, or the folder that holds the files.
    url: ClassVar[str]
    checksums: ClassVar[Mapping[str, str]] = {}

    def __init__(self, *args: Any, data_dir: str | Path | None = None, **kwargs: Any) -> None:
        if data_dir is not None:
            data_dir = str(local_folder(data_dir, self.corpus))
            # The cache is keyed by the config, so an edited file has to change the config.
            kwargs["source_hash"] = " ".join(map(_sha256, sorted(self._present(Path(data_dir)).values())))
        super().__init__(*args, data_dir=data_dir, **kwargs)

    def read(self, path: Path, split: str) -> Iterator[Row]:
        """Yield `context`, `utterance`, `rewrite` and this corpus's `columns`."""
        raise NotImplementedError

    def split_files(self) -> dict[str, list[Path]]:
        """Each split's files, which are downloaded unless there is a `data_dir`."""
        found = self._present(Path(self.config.data_dir)) if self.config.data_dir else self._download()
        splits = self._group(found)
        if not splits:
            names = sorted({name for names in self.files.values() for name in names})
            where = self.config.data_dir or self.url
            raise FileNotFoundError(f"{where} holds no file of the {self.corpus} corpus: expected {', '.join(names)}.")
        return splits

    def has_files(self) -> bool:
        return not self.config.data_dir or bool(self._group(self._present(Path(self.config.data_dir))))

    def rows(self, split: str) -> Iterator[Row]:
        """A split's rows without the tag columns, straight from the source."""
        splits = self.split_files()
        if split not in splits:
            raise ValueError(f"{self.corpus} has no split '{split}' here; it has {', '.join(splits)}.")
        rows = (row for path in splits[split] for row in self.read(path, split))
        return ({"id": f"{split}-{number}", **row} for number, row in enumerate(rows))

    def _group(self, found: Mapping[str, Path]) -> dict[str, list[Path]]:
        splits = {split: [found[name] for name in names if name in found][:1] for split, names in self.files.items()}
        return {split: paths for split, paths in splits.items() if paths}

    def _present(self, folder: Path) -> dict[str, Path]:
        """Archives keep their files up to two folders down."""
        names = {name for names in self.files.values() for name in names}
        matches = {
            name: [path for depth in range(3) for path in sorted(folder.glob("*/" * depth + name))] for name in names
        }
        return {name: paths[0] for name, paths in matches.items() if paths}

    def _download(self) -> dict[str, Path]:
        manager = datasets.DownloadManager(dataset_name=self.corpus)
        try:
            if self.url.endswith(".zip"):
                return self._present(Path(manager.download_and_extract(self.url)))
            names = {name for names in self.files.values() for name in names}
            found = {name: Path(manager.download(self.url + name)) for name in sorted(names)}
        except Exception as error:  # each HTTP client has a family of its own
            raise ConnectionError(
                f"Could not download {self.corpus} from {self.url}: check the network, or name a local copy with --data-dir."
            ) from error
        for name, expected in self.checksums.items():
            if _sha256(found[name]) != expected:
                raise ValueError(
                    f"The download of {name} does not match its SHA-256: delete {found[name]} and try again."
                )
        return found

    def _info(self) -> datasets.DatasetInfo:
        features = datasets.Features({**FEATURES, **self.columns})
        return datasets.DatasetInfo(citation=self.credit, license=self.licence, homepage=self.url, features=features)

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(split, {"split": split}) for split in self.split_files()]

    def _generate_examples(self, split: str) -> Iterator[tuple[str, Row]]:
        settings = {"max_spans": self.config.max_spans, "connectives": self.config.connectives}
        for row in self.rows(split):
            yield row["id"], with_tags(row, **settings)


def with_tags(row: Row, **settings: Any) -> Row:
    tagging = tag(row["context"], row["utterance"], row["rewrite"], **settings)
    edits = [edit.to_dict() for edit in tagging.edits]
    return {**row, "edits": edits, "covered": tagging.covered, "uncovered_reason": tagging.reason}


def local_folder(data_dir: str | Path, name: str) -> Path:
    """`data_dir` is a corpus's own folder, or one that holds a folder for each corpus."""
    folder = Path(data_dir).absolute()
    if not folder.is_dir():
        raise FileNotFoundError(f"The data folder {data_dir} does not exist.")
    return folder / name if (folder / name).is_dir() else folder


def text_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Numbered lines, without the blank ones."""
    with path.open(encoding="utf-8-sig") as file:
        yield from ((number, line.rstrip("\n")) for number, line in enumerate(file, 1) if line.strip())


def tab_fields(path: Path, count: int, separator: str = "\t") -> Iterator[list[str]]:
    """These corpora use no quoting, so a CSV reader would lose rows."""
    for number, line in text_lines(path):
        fields = line.split(separator)
        if len(fields) != count:
            raise ValueError(f"{path}, line {number}: expected {count} tab-separated fields, found {len(fields)}.")
        yield fields


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
