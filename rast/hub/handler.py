"""The entry point of Hugging Face Inference Endpoints. It is copied into each exported model.

The image there has an old torch and transformers 4, so a folder with ONNX graphs carries a runtime that uses neither.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

RUNTIME = "rast_runtime"


class EndpointHandler:
    def __init__(self, path: str = ".") -> None:
        folder = Path(path).absolute()
        self.rewrite = _on_onnx_runtime(folder) if (folder / RUNTIME).is_dir() else _on_torch(folder)

    def __call__(self, data: dict[str, Any]) -> Any:
        """`inputs` is a dialogue or a list of them, and `parameters` may hold a `threshold`."""
        if "inputs" not in data:
            raise ValueError('Send a dialogue as {"inputs": ["an earlier turn", "the utterance"]}.')
        return self.rewrite(data["inputs"], threshold=(data.get("parameters") or {}).get("threshold"))


def _on_onnx_runtime(folder: Path) -> Callable[..., Any]:
    sys.path.append(str(folder))
    from rast_runtime.core.dialogue_rast import is_one_dialogue
    from rast_runtime.inference.backends import Loader

    model, processor = Loader(backend="onnx")(folder)

    def rewrite(inputs: Any, threshold: float | None = None) -> Any:
        single = is_one_dialogue(inputs)
        results = model.rewrite([inputs] if single else inputs, processor, threshold=threshold)
        return results[0].to_dict() if single else [result.to_dict() for result in results]

    return rewrite


def _on_torch(folder: Path) -> Callable[..., Any]:
    from transformers import pipeline

    return pipeline("dialogue-rewriting", model=str(folder), trust_remote_code=True)
