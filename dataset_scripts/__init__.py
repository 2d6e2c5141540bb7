"""One `datasets` builder per corpus."""

from .base import DialogueBuilder
from .restoration import Restoration
from .rewrite import Rewrite

BUILDERS: dict[str, type[DialogueBuilder]] = {builder.corpus: builder for builder in (Rewrite, Restoration)}
