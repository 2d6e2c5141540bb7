"""Find where an interrupted run left off."""

import json
from pathlib import Path
from typing import Any

from transformers.trainer import TRAINER_STATE_NAME


def resume_point(folder: Path, run: dict[str, Any]) -> str | None:
    """The newest whole checkpoint, provided that it belongs to the same `run`."""
    checkpoints = sorted(folder.glob("checkpoint-*[0-9]"), key=lambda path: int(path.name.rpartition("-")[2]))
    newest = next(filter(_is_whole, reversed(checkpoints)), None)
    if newest is None:
        return None
    before = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    if differing := [key for key in run if _given(run[key]) != _given(before.get(key))]:
        raise ValueError(
            f"{folder} holds an unfinished run with other settings ({', '.join(differing)}): "
            "repeat its command to resume it, delete that folder, or choose another --output-dir."
        )
    return str(newest)


def record_run(folder: Path, run: dict[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "run.json").write_text(json.dumps(run), encoding="utf-8")


def _given(settings: Any) -> Any:
    """Without the unset ones, which the release that began the run may not have known."""
    if not isinstance(settings, dict):
        return settings
    return {key: _given(value) for key, value in settings.items() if value is not None}


def _is_whole(checkpoint: Path) -> bool:
    """The trainer's state is written last, so a kill while saving leaves it absent or cut short."""
    try:
        json.loads((checkpoint / TRAINER_STATE_NAME).read_bytes())
    except (OSError, ValueError):
        return False
    return True
