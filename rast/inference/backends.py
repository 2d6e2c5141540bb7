"""Which back end runs a model, and loading it there, in this process or in another."""

import zlib
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..core.processing_rast import RastProcessor
from ..core.proposals_rast import Proposer
from ..support.extras import is_installed, require_torch
from .loading import bundled_names, find_model, load_model

AUTO = "auto"
BACKENDS = (AUTO, "torch", "onnx", "onnx-int8")

Loaded = tuple[Proposer, RastProcessor]


@dataclass(frozen=True)
class Loader:
    """Call it with a model's name. The fields are the options of `Rewriter.from_pretrained`."""

    device: str = "cpu"
    backend: str = AUTO
    threads: int | None = None
    revision: str | None = None
    token: str | bool | None = field(default=None, repr=False)
    cache_dir: str | Path | None = None
    local_files_only: bool = False
    # Set in a pickle. It changes with the model's files, so that no cache of models or of rows outlives them.
    stamp: int | None = None

    @classmethod
    def checked(cls, device: Any, backend: str, threads: int | None, *hub: Any) -> "Loader":
        if backend not in BACKENDS:
            raise ValueError(f"Unknown backend '{backend}': choose from {', '.join(BACKENDS)}.")
        if threads is not None:
            if backend == "torch" or not isinstance(threads, int) or threads < 1:
                raise ValueError("threads is a count from 1, for the onnx backend. For torch, set OMP_NUM_THREADS.")
            backend = "onnx" if backend == AUTO else backend
        if backend == "torch":
            require_torch("The torch backend")
        if str(device) != "cpu":
            require_torch(f"The device '{device}'")
            from .devices import find_device

            device = find_device(device)
            if backend.startswith("onnx") and device.type != "cpu":
                raise ValueError(f"The onnx backend runs on the CPU: use the torch backend on {device}.")
        return cls(str(device), backend, threads, *hub)

    def __call__(self, name: str | Path) -> Loaded:
        return self._load(name) if self.stamp is None else _load_once(self, name)

    def backend_for(self, name: str | Path) -> str:
        if self.backend != AUTO:
            return self.backend
        suits = name in bundled_names() or not is_installed("torch", "transformers")
        return "onnx" if suits and self.device == "cpu" and is_installed("onnxruntime") else "torch"

    def for_another_process(self, name: str | Path) -> tuple[str | Path, "Loader"]:
        """A name and a loader that find the same model from any working directory."""
        names: list[Any] = bundled_names() if name == AUTO else [name]
        hub: dict[str, Any] = self._hub() | {"local_files_only": True}
        files = sorted(path for each in names for path in find_model(each, self.revision, **hub).glob("*.*"))
        stamp = zlib.crc32(repr([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]).encode())
        if name not in (AUTO, *bundled_names()) and Path(name).is_dir():
            name = str(Path(name).absolute())
        cache_dir = self.cache_dir and str(Path(self.cache_dir).expanduser().absolute())
        return name, replace(self, cache_dir=cache_dir, stamp=stamp)

    def _hub(self) -> dict[str, Any]:
        return {"token": self.token, "cache_dir": self.cache_dir, "local_files_only": self.local_files_only}

    def _load(self, name: str | Path) -> Loaded:
        model: Any
        if (backend := self.backend_for(name)) != "torch":
            from .onnx_backend.model import load_onnx_model

            model, tokenizer = load_onnx_model(name, self.revision, self.threads, backend == "onnx-int8", **self._hub())
        else:
            model, tokenizer = load_model(name, self.revision, **self._hub())
            if self.device.startswith("cuda"):
                import torch

                model.narrow_encoder(torch.float16)
            model.to(self.device)
        return model, RastProcessor(model.config, tokenizer)


# A pool's worker gets a new pickle with each task.
_load_once = lru_cache(maxsize=4)(Loader._load)
