"""What all builders share. A corpus says where its files are, and how to read one."""

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import datasets
from datasets import List, Value

from rast.data.rows import Row
from rast.tagging import tag

logger = logging.getLogger(__name__)

Files = Mapping[str, tuple[str, ...]]

_SPLITS = ("train", "validation", "test")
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
    # Each split's file: its official name, then other names that a local copy may have.
    files: ClassVar[Files] = {}
    # In place of `files`, for a corpus with configs. The config `all` joins the parts.
    parts: ClassVar[Mapping[str, Files]] = {}
    # A zip archive, or the folder that holds the files.
    url: ClassVar[str]
    checksums: ClassVar[Mapping[str, str]] = {}
    # Without them, the rows have no tag columns either.
    has_rewrites: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.parts:
            cls.BUILDER_CONFIGS = [DialogueConfig(name, cls.VERSION) for name in ("all", *cls.parts)]
            cls.DEFAULT_CONFIG_NAME = "all"

    def __init__(self, *args: Any, data_dir: str | Path | None = None, **kwargs: Any) -> None:
        if data_dir is not None:
            data_dir = str(local_folder(data_dir, self.corpus))
            # The cache is keyed by the config, so an edited file has to change the config.
            layouts = self.parts.values() or [self.files]
            paths = {path for files in layouts for path in _find(Path(data_dir), files).values()}
            siblings = {
                sibling
                for path in paths
                for sibling in (path.iterdir() if path.is_dir() else path.parent.glob(f"{path.stem}.*"))
            }
            kwargs["source_hash"] = " ".join(map(_sha256, sorted(siblings)))
        super().__init__(*args, data_dir=data_dir, **kwargs)

    def read(self, path: Path, split: str, part: str) -> Iterator[Row]:
        """Yield `context`, `utterance`, `rewrite` and this corpus's `columns`. `part` is empty without configs."""
        raise NotImplementedError

    def split_files(self) -> dict[str, dict[str, Path]]:
        """Each split's file in each part. They are downloaded unless there is a `data_dir`."""
        splits: dict[str, dict[str, Path]] = {}
        for part, files in self._layouts().items():
            found = _find(Path(self.config.data_dir), files) if self.config.data_dir else self._download(files)
            for split, path in found.items():
                splits.setdefault(split, {})[part] = path
        if not splits:
            names = dict.fromkeys(name for files in self._layouts().values() for name, *_ in files.values())
            where = self.config.data_dir or self.url
            raise FileNotFoundError(f"{where} holds no file of the {self.corpus} corpus: expected {', '.join(names)}.")
        return {split: splits[split] for split in _SPLITS if split in splits}

    def has_files(self) -> bool:
        folder = self.config.data_dir
        return not folder or any(_find(Path(folder), files) for files in self._layouts().values())

    def rows(self, split: str) -> Iterator[Row]:
        """A split's rows without the tag columns, straight from the source."""
        splits = self.split_files()
        if split not in splits:
            raise ValueError(f"{self.corpus} has no split '{split}' here; it has {', '.join(splits)}.")
        if absent := [part for part in self._layouts() if part not in splits[split]]:
            logger.warning("This copy of %s has no %s file for %s.", self.corpus, split, ", ".join(absent))
        for part, path in splits[split].items():
            try:
                for number, row in enumerate(self.read(path, split, part)):
                    yield {"id": f"{part}-{split}-{number}".lstrip("-"), **row}
            except (KeyError, TypeError, AttributeError, json.JSONDecodeError, UnicodeError) as error:
                raise ValueError(f"{path} is not in the format of {self.corpus}: {error!r:.100}.") from error

    def _layouts(self) -> Mapping[str, Files]:
        chosen = {part: files for part, files in self.parts.items() if self.config.name in (part, "all")}
        return chosen or {"": self.files}

    def _download(self, files: Files) -> dict[str, Path]:
        manager = datasets.DownloadManager(dataset_name=self.corpus)
        try:
            if self.url.endswith(".zip"):
                return _find(Path(manager.download_and_extract(self.url)), files)
            found = {split: Path(manager.download(self.url + name)) for split, (name, *_) in files.items()}
        except Exception as error:  # each HTTP client has a family of its own
            raise ConnectionError(
                f"Could not download {self.corpus} from {self.url}: check the network, "
                "or name a local copy with --data-dir."
            ) from error
        for split, (name, *_) in files.items():
            if name in self.checksums and _sha256(found[split]) != self.checksums[name]:
                raise ValueError(f"The download of {name} does not match its SHA-256: delete {found[split]} and retry.")
        return found

    def _info(self) -> datasets.DatasetInfo:
        shared = FEATURES if self.has_rewrites else {name: FEATURES[name] for name in ("id", "context", "utterance")}
        features = datasets.Features({**shared, **self.columns})
        return datasets.DatasetInfo(citation=self.credit, license=self.licence, homepage=self.url, features=features)

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(split, {"split": split}) for split in self.split_files()]

    def _generate_examples(self, split: str) -> Iterator[tuple[str, Row]]:
        settings = {"max_spans": self.config.max_spans, "connectives": self.config.connectives}
        for row in self.rows(split):
            yield row["id"], with_tags(row, **settings) if self.has_rewrites else row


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


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8-sig"))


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


def _find(folder: Path, files: Files) -> dict[str, Path]:
    """Archives keep their files up to two folders down."""
    matches = {
        split: [path for name in names for depth in range(3) for path in sorted(folder.glob("*/" * depth + name))]
        for split, names in files.items()
    }
    return {split: paths[0] for split, paths in matches.items() if paths}


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
