"""An OpenAI-compatible endpoint on loopback, which gives the replies that a test lines up."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

SILENCE = object()


class Sent(NamedTuple):
    path: str
    headers: dict
    body: dict


def choice(content, finish_reason="stop", **fields):
    return {"choices": [{"message": {"content": content, **fields}, "finish_reason": finish_reason}]}


class LlmStandIn(ThreadingHTTPServer):
    """A reply is content, a whole body, raw bytes, a status, a status with its message, or `SILENCE`.

    The last reply is given again and again.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.requests, self.over = [], [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.over.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(Sent(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        replies, status = self.server.replies, 200
        if (reply := replies.pop(0) if len(replies) > 1 else replies[0]) is SILENCE:
            self.server.over.wait()
            return
        if isinstance(reply, int):
            reply = reply, f"bad key {self.headers['Authorization']}"
        if isinstance(reply, tuple):
            status, reply = reply[0], {"error": {"message": reply[1]}}
        if not isinstance(reply, bytes):
            reply = json.dumps(reply if isinstance(reply, dict) else choice(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *arguments):
        pass
