"""Write a corpus as a Parquet folder that `load_dataset` opens, locally or from the Hub."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import datasets
import yaml

from ..dataset_scripts import BUILDERS
from ..dataset_scripts.base import FEATURES, with_tags
from .corpora import Corpora, check_rewrites, is_corpus

FORMAT_VERSION = 1
_MARK = "rast_format_version"
_CARD = """# {title}

Dialogues whose last utterance is rewritten to stand alone. {origin}

| Column | Holds |
|---|---|
| `context` | the earlier turns, oldest first |
| `utterance` | the turn to rewrite |
| `rewrite` | the gold rewrite |
| `edits` | character edits that turn the utterance into the rewrite, from rast's LCS tagger; empty if not covered |
| `covered` | whether one context span per position can express the rewrite |
| `uncovered_reason` | why not |

| Config | Split | Rows |
|---|---|---|
{sizes}
"""


def export_dataset(name: str, folder: Path, corpora: Corpora) -> None:
    """`name` is a corpus, with all of its configs unless it names one, or a labelled file."""
    check_rewrites(name)
    _check_ours(folder)
    configs = _build(name, corpora)
    folder.mkdir(parents=True, exist_ok=True)
    entries: list[dict[str, Any]] = []
    for config, splits in configs.items():
        digest, files = hashlib.sha256(), []
        for split, rows in splits.items():
            path = f"{config}/{split}.parquet"
            (folder / config).mkdir(exist_ok=True)
            rows.to_parquet(folder / path)
            digest.update((folder / path).read_bytes())
            files.append({"split": str(split), "path": path})
        # `load_dataset` keys its cache by this YAML, so new rows have to change it.
        entries.append({"config_name": config, "data_files": files, "description": f"sha256 {digest.hexdigest()}"})
    entries[0]["default"] = True

    metadata: dict[str, Any] = {
        _MARK: FORMAT_VERSION,
        "license": "unknown",
        "tags": ["dialogue-rewriting"],
        "configs": entries,
    }
    title, origin = Path(name).stem, ""
    if builder := BUILDERS.get(name.partition(":")[0]):
        languages = builder.language.split(", ")
        metadata["language"] = [language for language in languages if language in configs] or languages
        metadata["license"] = _licence_id(builder.licence)
        source = f"<{builder.url}>" if "://" in builder.url else f"`{builder.url}`"
        origin = f"Credit: {builder.credit}. Licence: {builder.licence}. Source: {source}."
    sizes = (
        f"| {config} | {split} | {len(rows)} |" for config, splits in configs.items() for split, rows in splits.items()
    )
    card = _CARD.format(title=title, origin=origin, sizes="\n".join(sizes))
    (folder / "README.md").write_text(
        f"---\n{yaml.safe_dump(metadata, sort_keys=False)}---\n\n{card}", encoding="utf-8"
    )


def _licence_id(licence: str) -> str:
    """The Hub's name for it."""
    if re.fullmatch(r"MIT|Apache-2\.0|CC BY(?:-[A-Z]{2})* \d\.0", licence):
        return licence.lower().replace(" ", "-")
    return "unknown" if licence.startswith("none") else "other"


def _check_ours(folder: Path) -> None:
    card = folder / "README.md"
    if folder.exists() and any(folder.glob("[!.]*")) and not (card.is_file() and _MARK.encode() in card.read_bytes()):
        raise FileExistsError(f"{folder} holds other files: export into a new or empty folder.")


def _build(name: str, corpora: Corpora) -> Mapping[str, Mapping[str, datasets.Dataset]]:
    if not is_corpus(name):
        return {"default": {split: _tagged(corpora.rows(name, split), name) for split in corpora.splits(name)}}
    configs = [] if ":" in name else list(BUILDERS[name].builder_configs)
    built = {}
    for builder in map(corpora.builder, [f"{name}:{config}" for config in configs] or [name]):
        if len(configs) > 1 and not builder.has_files():
            continue
        builder.download_and_prepare()
        built[builder.config.name] = builder.as_dataset()
    if not built:
        corpora.builder(name).split_files()  # raises the error that names the missing files
    return built


def _tagged(rows: list[dict[str, Any]], name: str) -> datasets.Dataset:
    if not rows:
        raise ValueError(f"{name} has no rows.")
    rows = [with_tags(row) for row in rows]
    ours = {column: kind for column, kind in FEATURES.items() if column != "id"}
    columns = {
        column: [row.get(column) for row in rows] for column in dict.fromkeys(key for row in rows for key in row)
    }
    try:
        dataset = datasets.Dataset.from_dict(columns)
        return dataset.cast(datasets.Features({**dataset.features, **ours}))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: each column must hold one type of value ({error}).") from None
