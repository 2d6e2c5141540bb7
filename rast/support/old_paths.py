"""Modules that have moved can still be imported by their old names."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_ROOMS = {
    "core": """configuration_rast dialogue_rast edits_rast heads_rast modeling_rast pipeline_rast processing_rast
        rendering_rast units_rast""",
    "inference": "adapter devices loading onnx_backend rewriter routing",
    "support": "extras user_code",
    "data": "predicting",
    "evaluation": "metrics.bootstrap metrics.report metrics.roles",
    "baselines": "systems",
    "hub": "registration",
    "ui": "annotation web",
}
MOVED = {f"rast.{old}": f"rast.{room}.{old.split('.')[-1]}" for room, names in _ROOMS.items() for old in names.split()}


def keep_old_paths() -> None:
    sys.meta_path.insert(0, _Alias())


class _Alias(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        for old, new in MOVED.items():
            if name == old or name.startswith(old + "."):
                return ModuleSpec(name, self, loader_state=new + name.removeprefix(old))
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        sys.modules[module.__name__] = import_module(module.__spec__.loader_state)
