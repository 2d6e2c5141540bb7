"""One `datasets` builder per corpus."""

from .base import DialogueBuilder
from .canard import Canard
from .cast import Cast
from .chat import Chat
from .csrl import Csrl
from .dir import Dir
from .followup import FollowUp
from .qrecc import Qrecc
from .restoration import Restoration
from .rewrite import Rewrite
from .task import Task

BUILDERS: dict[str, type[DialogueBuilder]] = {
    builder.corpus: builder for builder in (Rewrite, Restoration, Dir, Canard, Task, FollowUp, Qrecc, Cast, Chat, Csrl)
}
