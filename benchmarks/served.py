"""A real `rast serve` on loopback, and a client light enough to leave it the cores."""

import asyncio
import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple


class Served(NamedTuple):
    port: int
    pid: int


@contextmanager
def serving(*flags: Any) -> Iterator[Served]:
    command = [sys.executable, "-m", "rast", "serve", "--port", "0", *map(str, flags)]
    environment = {name: value for name, value in os.environ.items() if name != "RAST_SERVE_KEY"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        try:
            for line in server.stderr:
                if ready := re.match(r"Ready at .*:(\d+)", line):
                    break
                sys.stderr.write(line)
            else:
                raise SystemExit("The server did not start.")
            threading.Thread(target=sys.stderr.writelines, args=[server.stderr], daemon=True).start()
            yield Served(int(ready[1]), server.pid)
        finally:
            server.terminate()
            server.wait()


class Client:
    """One kept-alive connection."""

    def __init__(self, port: int) -> None:
        self._port = port

    async def __aenter__(self) -> "Client":
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
        return self

    async def __aexit__(self, *error: object) -> None:
        self._writer.close()

    async def rewrite(self, body: Any) -> tuple[int, Any]:
        """Bytes are sent as they are."""
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        head = f"POST /v1/rewrite HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}\r\n\r\n"
        self._writer.write(head.encode() + content)
        answer = (await self._reader.readuntil(b"\r\n\r\n")).lower()
        length = int(answer.partition(b"content-length:")[2].split()[0])
        return int(answer.split()[1]), json.loads(await self._reader.readexactly(length))
