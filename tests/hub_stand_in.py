"""As much of the Hub as a push and a pull need, in memory and on loopback."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN = "hf_stand_in"
UNPAID = "Gradio Spaces need a subscription."
_API = re.compile(r"/api/(model|dataset|space)s/([^/]+/[^/]+)(?:/([a-z-]+)(?:/[^/]+(?:/(.*))?)?)?")
_FILE = re.compile(r"/(?:(dataset|space)s/)?([^/]+/[^/]+)/resolve/[^/]+/(.*)")


@dataclass
class Repo:
    private: bool
    files: dict = field(default_factory=dict)

    @property
    def sha(self):
        return hashlib.sha1(repr(sorted(self.files.items())).encode()).hexdigest()

    def entries(self):
        folders = {name.rpartition("/")[0] for name in self.files} - {""}
        files = [
            {"type": "file", "path": name, "size": len(data), "oid": _oid(data)} for name, data in self.files.items()
        ]
        return files + [{"type": "directory", "path": name, "oid": self.sha} for name in folders]


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.repos, self.url = {}, f"http://127.0.0.1:{self.server_port}"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        path, body = unquote(url.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        known = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if match := _API.fullmatch(path) or _FILE.fullmatch(path):
            repo = self.server.repos.get((match[1] or "model", match[2]))
            if repo is None or (repo.private and not known):
                return self.reply({}, 404, {"X-Error-Code": "RepoNotFound"})
            if match.re is _API:
                return self.reply(self.api(repo, *match.groups()[1:], body, "recursive=t" in url.query.lower()))
            if match[3] not in repo.files:
                return self.reply({}, 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": repo.sha})
            return self.reply(
                repo.files[match[3]], 200, {"X-Repo-Commit": repo.sha, "ETag": _oid(repo.files[match[3]])}
            )
        if not known:
            return self.reply({}, 401)
        if path == "/api/repos/create":
            asked = json.loads(body)
            kind, name = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
            if asked["organization"] == "free" and asked.get("sdk") == "gradio":
                return self.reply({"error": UNPAID}, 402)
            self.server.repos.setdefault((kind, name), Repo(asked.get("visibility") == "private"))
            return self.reply({"url": f"{self.server.url}/{'' if kind == 'model' else kind + 's/'}{name}"})
        return self.reply({"name": "org"}, 200 if path in ("/api/whoami-v2", "/api/validate-yaml") else 404)

    do_HEAD = do_POST = do_GET

    def api(self, repo, name, action, folder, body, recursive):
        if action == "preupload":
            files = json.loads(body)["files"]
            return {"files": [{"path": file["path"], "uploadMode": "regular", "shouldIgnore": False} for file in files]}
        if action == "commit":
            files = (line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file")
            repo.files |= {file["path"]: base64.b64decode(file["content"]) for file in files}
            return {"commitUrl": f"{self.server.url}/{name}/commit/{repo.sha}", "commitOid": repo.sha}
        if action == "paths-info":
            return [entry for entry in repo.entries() if entry["path"] in parse_qs(body.decode())["paths"]]
        if action == "tree":
            prefix = f"{folder}/" if folder else ""
            below = [entry for entry in repo.entries() if entry["path"].startswith(prefix)]
            return [entry for entry in below if recursive or "/" not in entry["path"].removeprefix(prefix)]
        siblings = [{"rfilename": path} for path in repo.files]
        return {"id": name, "sha": repo.sha, "private": repo.private, "siblings": siblings}

    def reply(self, value, status=200, headers=None):
        data = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for name, text in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(text))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)


def _oid(data):
    return hashlib.sha1(data).hexdigest()
