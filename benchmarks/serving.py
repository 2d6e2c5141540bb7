"""Measure the figures of docs/serving.md: `python benchmarks/serving.py`. Run nothing beside it."""

import argparse
import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle, islice
from random import Random
from statistics import median
from typing import Any

import psutil
from served import Client, Served, serving

from rast import Edit, Rewriter
from rast.core.edits_rast import apply_edits
from rast.data.corpora import Corpora
from rast.data.rows import Row

CLIENTS = 32
BAD_BODIES = (
    b'{"utterance": "Cut',
    b"\xff\xfe\xfd",
    {"context": ["No utterance."]},
    {"context": "Not a list.", "utterance": "Why?"},
    {"messages": [{"role": "assistant", "content": "No user."}]},
    {"utterance": "Why?", "threshold": 7},
    {"utterance": "Why?", "model": "unknown"},
)
# Long enough for the idle threads of the other process to stop spinning.
_SETTLE_SECONDS = 0.1
_TURN, _ROUNDS = 20, 3


async def send_all(port: int, bodies: Iterable[Any], check: Callable[[Any, int, Any], None]) -> None:
    async def work(pending: Iterator[Any]) -> None:
        async with Client(port) as client:
            for body in pending:
                check(body, *await client.rewrite(body))

    pending = iter(bodies)
    await asyncio.gather(*(work(pending) for _ in range(CLIENTS)))


async def soak(server: Served, rows: Sequence[Row], count: int) -> None:
    """Each utterance has a number of its own, so an answer's edits fit no other request."""
    random, faults = Random(0), Counter[str]()
    bodies = (
        random.choice(BAD_BODIES) if number % 10 == 9 else row | {"utterance": f"{number}: {row['utterance']}"}
        for number, row in enumerate(cycle(rows))
    )

    def check(body: Any, status: int, answer: Any) -> None:
        faults["5xx"] += status >= 500
        if body in BAD_BODIES:
            faults["wrong"] += status < 400
        elif status == 200:
            edits = [Edit(edit["start"], edit["end"], edit["text"]) for edit in answer["edits"]]
            faults["wrong"] += apply_edits(body["utterance"], edits) != answer["text"]
        else:
            faults["refused"] += 1

    memory = []
    for part in (count // 10, count - count // 10):
        await send_all(server.port, islice(bodies, part), check)
        memory.append(psutil.Process(server.pid).memory_info().rss / 1e6)
    found = f"{faults['5xx']}, {faults['wrong']}, {faults['refused']}"
    print(f"| {count:,} requests, a tenth of them bad: 5xx, wrong answers, good ones refused | {found} |")
    ratio = f"{memory[1] / memory[0]:.2f}x ({memory[1]:.0f} MB, {memory[0]:.0f} MB)"
    print(f"| Memory after those, against after the first {count // 10:,} | {ratio} |")


async def latency(port: int, rewriter: Rewriter, rows: Sequence[Row]) -> None:
    """The two take turns, so that a busy moment slows both alike."""
    times: dict[str, list[float]] = {"http": [], "call": []}
    async with Client(port) as client:
        for start in range(0, len(rows), _TURN):
            for way, taken in times.items():
                time.sleep(_SETTLE_SECONDS)
                for place, row in enumerate([rows[start - 1], *rows[start : start + _TURN]]):
                    before = time.perf_counter()
                    await client.rewrite(row) if way == "http" else rewriter.rewrite(row)
                    taken += [1000 * (time.perf_counter() - before)] * bool(place)
    http, call = map(median, times.values())
    print(f"| Median latency, one client, above the call in process | {http - call:.1f} ms ({http:.1f}, {call:.1f}) |")


async def throughput(port: int, rewriter: Rewriter, rows: Sequence[Row]) -> None:
    def check(body: Any, status: int, answer: Any) -> None:
        assert status == 200, answer

    rates: dict[str, list[float]] = {"http": [], "call": []}
    for _ in range(_ROUNDS):
        for way, found in rates.items():
            time.sleep(_SETTLE_SECONDS)
            before = time.perf_counter()
            await send_all(port, rows, check) if way == "http" else rewriter.rewrite_batch(rows)
            found.append(len(rows) / (time.perf_counter() - before))
    http, call = map(median, rates.values())
    ratio = f"{http / call:.2f}x ({http:.0f}, {call:.0f})"
    print(f"| Requests a second, {CLIENTS} clients, against `rewrite_batch` | {ratio} |")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="en-small")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--data", default="chat:en", help="Its test split is sent.")
    parser.add_argument("--rows", type=int, default=400, help="Dialogues to time.")
    parser.add_argument("--requests", type=int, default=10_000)
    arguments = parser.parse_args()
    test = [{key: row[key] for key in ("context", "utterance")} for row in Corpora().rows(arguments.data, "test")]
    test = Random(0).sample(test, len(test))
    rows = test[: arguments.rows]
    with serving("--model", arguments.model, "--backend", arguments.backend) as server:
        print(f"| `{arguments.model}` | |\n|---|---|")
        # First, so that the memory is that of a new server. It also warms the server's cache of words.
        await soak(server, test, arguments.requests)
        rewriter = Rewriter.from_pretrained(arguments.model, backend=arguments.backend)
        rewriter.rewrite_batch(rows)
        await latency(server.port, rewriter, rows)
        await throughput(server.port, rewriter, rows)


if __name__ == "__main__":
    asyncio.run(main())
