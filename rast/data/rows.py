"""The one row format: `context`, `utterance` and `rewrite`, to which sources add their own columns."""

from typing import Any

Row = dict[str, Any]
