"""Turn gold rewrites into tags (section 4 of the RaST paper)."""

from .connectives import choose_connectives
from .tagger import Tagging, coverage_report, tag

__all__ = ["Tagging", "choose_connectives", "coverage_report", "tag"]
