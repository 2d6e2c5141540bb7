"""FollowUp: a question about a table, its follow-up, and the two fused."""

from collections.abc import Iterator
from pathlib import Path

from .base import TEXT, DialogueBuilder, Row, tab_fields


class FollowUp(DialogueBuilder):
    corpus = "followup"
    language = "en"
    credit = "Liu et al. 2019, FANDA: A Novel Approach to Perform Follow-up Query Analysis"
    licence = "Apache-2.0"
    url = "https://raw.githubusercontent.com/SivilTaram/FollowUp/cea8f0794fc29ea7af78570ec2908ad17d80deee/data/"
    files = {"train": ("train.tsv",), "test": ("test.tsv",)}
    columns = {"table_id": TEXT}

    def read(self, path: Path, split: str, part: str) -> Iterator[Row]:
        for previous, follow_up, fused, table in tab_fields(path, 4):
            yield {"context": [previous], "utterance": follow_up, "rewrite": fused, "table_id": table}
