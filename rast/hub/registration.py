"""Register with the Auto classes without making `import rast` wait for torch."""

import sys
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

# The model can be imported only once all of these that have begun to load have finished.
_WATCHED = {"transformers", "rast.baselines.modeling"} | {
    f"rast.core.{name}_rast" for name in ("configuration", "processing", "heads", "pipeline", "modeling")
}


def register_with_transformers() -> None:
    """Register now if transformers is loaded, and otherwise as soon as it is."""
    if "transformers" in sys.modules:
        _register()
    else:
        sys.meta_path.insert(0, _AfterImport())


def _register() -> None:
    # Beside the slim install, another library may bring a transformers that cannot run our model.
    if not find_spec("torch") or sys.modules["transformers"].__version__.startswith("4."):
        return
    from transformers import AutoConfig, AutoModel
    from transformers.pipelines import PIPELINE_REGISTRY

    from ..baselines.modeling import BaselineConfig, BaselineModel
    from ..core.configuration_rast import RastConfig
    from ..core.modeling_rast import RastModel
    from ..core.pipeline_rast import RastPipeline

    AutoConfig.register(RastConfig.model_type, RastConfig, exist_ok=True)
    AutoModel.register(RastConfig, RastModel, exist_ok=True)
    AutoConfig.register(BaselineConfig.model_type, BaselineConfig, exist_ok=True)
    AutoModel.register(BaselineConfig, BaselineModel, exist_ok=True)
    PIPELINE_REGISTRY.register_pipeline("dialogue-rewriting", RastPipeline, pt_model=AutoModel, type="text")


class _AfterImport(MetaPathFinder):
    def __init__(self) -> None:
        self._searching: set[str] = set()
        self._loading = 0

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _WATCHED or name in self._searching:
            return None
        self._searching.add(name)
        try:
            spec = find_spec(name)
        finally:
            self._searching.remove(name)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_then_register(module: ModuleType) -> None:
            self._loading += 1
            try:
                execute(module)
            finally:
                self._loading -= 1
            if not self._loading and "transformers" in sys.modules and self in sys.meta_path:
                sys.meta_path.remove(self)
                _register()

        spec.loader.exec_module = execute_then_register  # type: ignore[method-assign]
        return spec
