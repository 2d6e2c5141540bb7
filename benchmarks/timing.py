"""Ways to measure a contender's cost."""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnxruntime
import torch
from contenders import CONTENDERS, Run

from rast.core.processing_rast import RastProcessor
from rast.data.rows import Row
from rast.inference.loading import find_model, load_model
from rast.inference.onnx_backend.model import load_onnx_model
from rast.inference.onnx_backend.store import find_graphs

# Long enough for the idle threads of the system before to stop spinning.
_SETTLE_SECONDS = 0.05


def seconds(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def latencies(runs: Mapping[str, Run], rows: Sequence[Row], turn: int = 10) -> dict[str, list[float]]:
    """Milliseconds for each row alone. The systems take turns, so that a busy moment slows all alike."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    for start in range(0, len(rows), turn):
        for name, run in runs.items():
            time.sleep(_SETTLE_SECONDS)
            run([rows[start - 1]])
            times[name] += [1000 * seconds(partial(run, [row])) for row in rows[start : start + turn]]
    return times


def cold_start(name: str, row: Row, threads: int) -> tuple[float, float]:
    """Seconds from a new process to its first answer, with everything on disk, and its peak memory in MB."""
    command = [sys.executable, __file__, name, json.dumps(row), str(threads), str(time.time())]
    elapsed, memory = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return elapsed, memory


def shares(name: str, backend: str, rows: Sequence[Row]) -> tuple[float, float, float]:
    """Of our time for single rows: the shares of the encoder, of its matrix products, and of the heads."""
    model, tokenizer = load_onnx_model(name, None, None) if backend == "onnx" else load_model(name)
    processor = RastProcessor(model.config, tokenizer)
    for row in rows:
        model.rewrite([row], processor)
    if backend == "onnx":
        encoder, heads = _Watch(model.encoder_session, "run"), _Watch(model.heads_session, "run")
    else:
        encoder, heads = _Watch(model, "encode"), _Watch(model.heads, "forward")
    total = sum(seconds(partial(model.rewrite, [row], processor)) for row in rows)
    products = _onnx_products(name, encoder.calls) if backend == "onnx" else _torch_products(encoder)
    return encoder.seconds / total, products * encoder.seconds / total, heads.seconds / total


class _Watch:
    """Takes the place of a method, and keeps its calls and their time."""

    def __init__(self, owner: Any, name: str) -> None:
        self.method, self.seconds = getattr(owner, name), 0.0
        self.calls: list[tuple[Any, ...]] = []
        setattr(owner, name, self)

    def __call__(self, *inputs: Any) -> Any:
        self.calls.append(inputs)
        start, result = time.perf_counter(), self.method(*inputs)
        self.seconds += time.perf_counter() - start
        return result


def _torch_products(encoder: _Watch) -> float:
    with torch.profiler.profile() as profile, torch.inference_mode():
        total = sum(seconds(partial(encoder.method, *inputs)) for inputs in encoder.calls)
    products = (event for event in profile.key_averages() if event.key.endswith("mm") or "attention" in event.key)
    return sum(event.self_cpu_time_total for event in products) / 1e6 / total


def _onnx_products(name: str, calls: Sequence[Any]) -> float:
    with TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.enable_profiling, options.profile_file_prefix = True, f"{folder}/profile"
        options.intra_op_num_threads = torch.get_num_threads()
        session = onnxruntime.InferenceSession(find_graphs(find_model(name)).encoder, options)
        for inputs in calls:
            session.run(*inputs)
        nodes = [event for event in json.loads(Path(session.end_profiling()).read_bytes()) if event["cat"] == "Node"]
    products = (node for node in nodes if any(kind in node["args"]["op_name"] for kind in ("MatMul", "Attention")))
    return sum(node["dur"] for node in products) / sum(node["dur"] for node in nodes)


def _peak_megabytes() -> float:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # There, `getrusage` would count the parent's peak too.
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


if __name__ == "__main__":
    torch.set_num_threads(int(sys.argv[3]))
    CONTENDERS[sys.argv[1]].load()([json.loads(sys.argv[2])])
    print(json.dumps([time.time() - float(sys.argv[4]), _peak_megabytes()]))
