"""Ways to measure a contender's cost."""

import json
import os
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
from rast.inference.loading import load_model
from rast.inference.onnx_backend.model import OnnxModel, load_onnx_model, open_session

# Long enough for the idle threads of the system before to stop spinning.
_SETTLE_SECONDS = 0.05
_OURS = """import json, sys
from rast.cli import main
name, backend, row = json.loads(sys.argv[1])
assert not main(["rewrite", "--model", name, "--backend", backend, "--", *row["context"], row["utterance"]])"""
_PEER = f"""import json, sys
sys.path.insert(0, {str(Path(__file__).absolute().parent)!r})
from contenders import CONTENDERS
name, _, row = json.loads(sys.argv[1])
CONTENDERS[name].load()([row])"""
# On Linux, `getrusage` would count the parent's peak too.
_REPORT = """
import resource, sys, time
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
if sys.platform == "linux":
    peak = int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]) * 1024
print(time.time(), peak / 1e6)"""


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


def new_process(script: str, *arguments: str, python: str = sys.executable, **environment: str) -> tuple[float, float]:
    """Seconds from a new process to the end of the script, and its peak memory in MB."""
    environment = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())} | environment
    # -P keeps a checkout in the working directory from standing in for the installed package.
    command, start = [python, "-P", "-c", script + _REPORT, *arguments], time.time()
    end, memory = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout.split()[-2:]
    return float(end) - start, float(memory)


def cold_start(name: str, row: Row, **options: str) -> tuple[float, float]:
    """`new_process` to a contender's first answer, with everything on disk. Ours run as `rast rewrite`."""
    model, backend = CONTENDERS[name].model, CONTENDERS[name].backend
    texts = {key: row[key] for key in ("context", "utterance", "rewrite")}
    return new_process(_OURS if backend else _PEER, json.dumps([model or name, backend, texts]), **options)


def slim_install(folder: Path) -> str:
    """Make the slim install in a new environment, as the README does, and return its interpreter."""
    checkout, python = Path(__file__).parents[1], str(folder / "bin" / "python")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    for arguments in (["-r", checkout / "requirements-runtime.txt"], ["--no-deps", checkout]):
        subprocess.run([python, "-m", "pip", "install", "--quiet", *arguments], check=True)
    return python


def megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir()) / 1e6


def shares(name: str, backend: str, rows: Sequence[Row]) -> tuple[float, float, float]:
    """Of our time for single rows: the shares of the encoder, of its matrix products, and of the heads."""
    on_onnx, threads = backend != "torch", torch.get_num_threads()
    model, tokenizer = load_onnx_model(name, None, threads, backend == "onnx-int8") if on_onnx else load_model(name)
    processor = RastProcessor(model.config, tokenizer)
    for row in rows:
        model.rewrite([row], processor)
    if on_onnx:
        encoder, heads = _Watch(model.encoder_session, "run"), _Watch(model.heads_session, "run")
    else:
        encoder, heads = _Watch(model, "encode"), _Watch(model.heads, "forward")
    total = sum(seconds(partial(model.rewrite, [row], processor)) for row in rows)
    products = _onnx_products(model, encoder.calls) if on_onnx else _torch_products(encoder)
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


def _onnx_products(model: OnnxModel, calls: Sequence[Any]) -> float:
    with TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.enable_profiling, options.profile_file_prefix = True, f"{folder}/profile"
        session = open_session(model._graphs.encoder, model._weights, model.threads, options)
        for inputs in calls:
            session.run(*inputs)
        nodes = [event for event in json.loads(Path(session.end_profiling()).read_bytes()) if event["cat"] == "Node"]
    products = (node for node in nodes if any(kind in node["args"]["op_name"] for kind in ("MatMul", "Attention")))
    return sum(node["dur"] for node in products) / sum(node["dur"] for node in nodes)
