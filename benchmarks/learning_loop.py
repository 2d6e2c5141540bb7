"""Measure the figure of docs/fine-tuning.md: `python benchmarks/learning_loop.py --data DATA/pacific/dev.jsonl.gz`.

It serves some conversations with their gold rewrites as the LLM, trains on the log, and scores both models on the
other conversations. Flags that it does not know go to `rast train`.
"""

import argparse
import asyncio
import json
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from served import Client, serving
from tradeoff import Tradeoff

from rast.data.corpora import Corpora
from rast.data.rows import Row

TARGETS = (90, 95)


def split(rows: Sequence[Row], turns: int, seed: int) -> tuple[list[Row], list[Row]]:
    """The turns to serve, and the conversations that have none of them."""
    names = sorted({row["conversation_id"] for row in rows})
    places = {name: place for place, name in enumerate(Random(seed).sample(names, len(names)))}
    ordered = sorted(rows, key=lambda row: places[row["conversation_id"]])
    seen = {row["conversation_id"] for row in ordered[:turns]}
    return ordered[:turns], [row for row in ordered if row["conversation_id"] not in seen]


async def serve_turns(rows: Sequence[Row], flags: Sequence[object]) -> None:
    """One at a time, so that the stand-in for the LLM knows which row it is asked about."""
    asked: list[Row] = []

    class Gold(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": asked[-1]["rewrite"]}}]}).encode())

        def log_message(self, *arguments: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Gold) as llm:
        threading.Thread(target=llm.serve_forever, daemon=True).start()
        fallback = ["--fallback", f"http://127.0.0.1:{llm.server_port}/v1", "--fallback-model", "gold"]
        with serving(*flags, *fallback) as server:
            async with Client(server.port) as client:
                for row in rows:
                    asked.append(row)
                    status, answer = await client.rewrite({key: row[key] for key in ("context", "utterance")})
                    assert status == 200, answer
        llm.shutdown()


def report(before: Tradeoff, after: Tradeoff, min_confidence: float) -> None:
    def line(title: str, old: float, new: float, is_sent: bool = False) -> None:
        change = f"{new / old - 1:+.0%}" if is_sent and old else f"{new - old:+.1f} points"
        print(f"| {title} | {old:.1f} | {new:.1f} | {change} |")

    served, tuned = before.at(min_confidence), after.at(min_confidence)
    print("\n| % of turns | Before | After | Change |\n|---|---|---|---|")
    line(f"**Sent, for the {served.right:.1f}% right of before**", served.sent, after.sent_for(served.right), True)
    for target in TARGETS:
        line(f"Sent, for {target}% right", before.sent_for(target), after.sent_for(target), True)
    line(f"Sent, at a `min_confidence` of {min_confidence:g}", served.sent, tuned.sent, True)
    line("Right there", served.right, tuned.right)
    line("Right with no fallback", 100 * before.is_right.mean(), 100 * after.is_right.mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--data", required=True, help="Labelled rows with a conversation_id.")
    parser.add_argument("--model", default="en-small")
    parser.add_argument("--turns", type=int, default=1000, help="Turns to serve.")
    parser.add_argument("--scored-rows", type=int, help="Default: all of the other conversations.")
    parser.add_argument("--min-confidence", type=float, help="Default: the model's.")
    parser.add_argument("--split-seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="Keep the log and the model here. A log that is there is reused.")
    arguments, training = parser.parse_known_args()
    served, others = split(Corpora().rows(arguments.data, "train"), arguments.turns, arguments.split_seed)
    others = others[: arguments.scored_rows]
    before = Tradeoff(arguments.model, others)
    least = before.default if arguments.min_confidence is None else arguments.min_confidence
    with TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        log, tuned = folder / "fallback.jsonl", folder / time.strftime("model-%H%M%S")
        if not log.exists():
            asyncio.run(serve_turns(served, ["--model", arguments.model, "--min-confidence", least, "--log", log]))
        flags = ["--model", arguments.model, "--data", str(log), "--output-dir", str(tuned), *training]
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "rast", "train", "finetune", *flags], check=True, stdout=sys.stderr)
        print(
            f"`{arguments.model}` served {len(served):,} turns and logged {len(log.read_bytes().splitlines())}. "
            f"Training took {time.perf_counter() - start:.0f} seconds. Scored on {len(others)} turns."
        )
        report(before, Tradeoff(str(tuned), others), least)


if __name__ == "__main__":
    main()
