import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx2
import openai
import pytest
import uvicorn
from llm_stand_in import SILENCE
from prometheus_client.parser import text_string_to_metric_families
from tiny import FIXTURES, NAMES, read_jsonl

from rast import Rewriter
from rast.core.dialogue_rast import Dialogue
from rast.data.corpora import Corpora
from rast.inference.fallback import FallbackCaller
from rast.serving.app import create_app
from rast.serving.catalogue import Catalogue
from rast.serving.schemas import MAX_BATCH, MAX_BODY_BYTES
from rast.serving.service import Service
from rast.serving.training_log import TrainingLog

ROW = {"context": ["Tell me about red kite.", "A bird."], "utterance": "Is it big?"}
ALONE = {"utterance": "Hello."}
MESSAGES = [
    {"role": role, "content": text}
    for role, text in zip(("user", "assistant", "user"), (*ROW["context"], ROW["utterance"]), strict=True)
]


@pytest.fixture
def rewriter(model_folder):
    return Rewriter.from_pretrained(model_folder, min_confidence=1)


@pytest.fixture
def serve(model_folder, rewriter):
    """Starts a server on loopback, and returns its client."""
    with ExitStack() as stack:

        def start(key=None, max_queue=512, fallback=None, timeout=None, log=None):
            catalogue = Catalogue([str(model_folder)], lambda _: rewriter)
            service = Service(catalogue, max_queue, fallback and FallbackCaller(fallback, timeout), log)
            server = uvicorn.Server(uvicorn.Config(create_app(service, key), log_config=None, access_log=False))
            listener = stack.enter_context(socket.socket(proto=socket.IPPROTO_TCP))
            listener.bind(("127.0.0.1", 0))
            listener.listen()
            (thread := threading.Thread(target=server.run, args=[[listener]], daemon=True)).start()
            stack.callback(thread.join, 10)
            stack.callback(setattr, server, "should_exit", True)
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            return stack.enter_context(httpx2.Client(base_url=url, timeout=30, trust_env=False))

        yield start


def figures(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_routes_give_what_the_rewriter_gives(serve, rewriter, model_folder):
    client, expected = serve(), rewriter.rewrite(ROW).to_dict()
    assert expected["changed"]
    for body in (ROW | {"id": 7}, {"messages": MESSAGES, "model": "auto"}, ROW | {"model": model_folder.name}):
        assert client.post("/v1/rewrite", json=body).json() == expected
    as_curl = {"Content-Type": "application/x-www-form-urlencoded"}
    assert client.post("/v1/rewrite", content=json.dumps(ROW), headers=as_curl).json() == expected
    assert not client.post("/v1/rewrite", json=ROW | {"threshold": 1}).json()["changed"]
    assert client.post("/v1/rewrite", content=rb'{"utterance": "Half \ud83d"}').json()["text"] == "Half \ud83d"
    for dialogues in ([MESSAGES, ["Hello."], ROW], []):
        results = client.post("/v1/rewrite/batch", json={"dialogues": dialogues}).json()["results"]
        assert results == [result.to_dict() for result in rewriter.rewrite_batch(dialogues)]
    counted = figures(client)
    assert counted["rast_requests_total", "/v1/rewrite", "200"] == counted["rast_request_seconds_count", "/v1/rewrite"]
    assert (counted["rast_dialogues_total",], counted["rast_changed_total",]) == (9, 6)


def test_the_openai_client_is_answered_streamed_or_not(serve, rewriter, model_folder):
    client = openai.OpenAI(base_url=f"{serve(key='k').base_url}/v1", api_key="k", max_retries=0)
    create, text = client.chat.completions.create, rewriter.rewrite(ROW).text
    assert [model.id for model in client.models.list()] == ["auto", model_folder.name]
    reply = create(model="auto", messages=MESSAGES, temperature=0.7)
    assert reply.choices[0].message.content == reply.rast["text"] == text
    *chunks, last = create(model="auto", messages=MESSAGES, stream=True, stream_options={"include_usage": True})
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == text
    assert (chunks[-1].choices[0].finish_reason, last.usage.total_tokens) == ("stop", 0)
    lines = "\n".join(f"{message['role'].upper()}: {message['content']}" for message in MESSAGES)
    prompt = [{"role": "user", "content": f'Give "queries".\n<chat_history>\n{lines}\n</chat_history>'}]
    assert json.loads(create(model="auto", messages=prompt).choices[0].message.content) == {"queries": [text]}
    with pytest.raises(openai.BadRequestError, match="cannot read"):
        create(model="auto", messages=[{"role": "user", "content": f"Summarise:\n{lines}"}])
    with pytest.raises(openai.NotFoundError, match="Unknown model 'gpt'"):
        create(model="gpt", messages=MESSAGES)


def test_a_bad_request_gets_its_cause(serve):
    client = serve()
    for path, body, status, cause in [
        ("rewrite", b"{", 400, "not JSON"),
        ("rewrite", '{"utterance": "它"}'.encode("gbk"), 400, "UTF-8"),
        ("rewrite", b"[" * 200_000, 400, "nested"),
        ("rewrite", b'{"utterance": "a", "threshold": NaN}', 400, "threshold"),
        ("rewrite", b" " * (MAX_BODY_BYTES + 1), 413, "16 MiB"),
        ("rewrite", ["a"], 400, "JSON object"),
        ("rewrite", {"context": ["a"]}, 400, "'utterance'"),
        ("rewrite", ROW | {"context": "a"}, 400, "context"),
        ("rewrite", ROW | {"threshold": "high"}, 400, "threshold"),
        ("rewrite", ROW | {"model": "org/name"}, 404, "Unknown model"),
        ("rewrite/batch", {"dialogues": [ROW, 3]}, 400, "dialogues[1]"),
        ("rewrite/batch", {"dialogues": [ROW] * (MAX_BATCH + 1)}, 400, str(MAX_BATCH)),
        ("chat/completions", {"messages": MESSAGES[1:2]}, 400, "no user message"),
        ("models", {}, 405, "POST /v1/models"),
        ("nothing", {}, 404, "/docs"),
    ]:
        response = client.post(f"/v1/{path}", **{"content" if isinstance(body, bytes) else "json": body})
        assert (response.status_code, cause in response.json()["error"]["message"]) == (status, True), response.text
    from_a_page = {"Origin": str(client.base_url), "Content-Type": "text/plain"}
    assert client.post("/v1/rewrite", content=json.dumps(ROW), headers=from_a_page).status_code == 415
    assert figures(client)["rast_requests_total", "other", "404"] == 1


def test_a_key_guards_all_but_health_and_the_docs(serve):
    client = serve(key="right")
    for header in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é".encode()}):
        assert client.post("/v1/rewrite", json=ROW, headers=header).status_code == 401
    paths = ("/v1/models", "/metrics", "/health", "/docs", "/openapi.json")
    assert [client.get(path).status_code for path in paths] == [401, 401, 200, 200, 200]
    assert client.post("/v1/rewrite", json=ROW, headers={"Authorization": "bearer right"}).status_code == 200


def test_requests_share_a_batch_and_a_full_queue_refuses_at_once(serve, rewriter, monkeypatch):
    rows = [{"context": [f"Tell me about {name}."], "utterance": "Is it big?"} for name in NAMES[:5]]
    bodies = [rows[0] | {"threshold": 1}, *rows[1:], ROW | {"utterance": "Fail"}]
    expected = [rows[0]["utterance"], *(result.text for result in rewriter.rewrite_batch(rows[1:])), None]
    client, real, sizes, free = serve(max_queue=6), rewriter.rewrite_batch, [], threading.Event()

    def held(dialogues, threshold):
        sizes.append(len(dialogues))
        free.wait(30)
        if any(dialogue.utterance == "Fail" for dialogue in dialogues):
            raise RuntimeError
        return real(dialogues, threshold=threshold)

    monkeypatch.setattr(rewriter, "rewrite_batch", held)
    with ThreadPoolExecutor(8) as pool:
        pool.submit(client.post, "/v1/rewrite", json=ROW)
        until(lambda: sizes)
        answers = [pool.submit(client.post, "/v1/rewrite", json=body) for body in bodies]
        until(lambda: figures(client)["rast_queued_dialogues",] == 6)
        refused = client.post("/v1/rewrite", json=ROW)
        free.set()
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert [answer.result().json().get("text") for answer in answers] == expected
    assert max(sizes) == 5


def test_a_slow_fallback_holds_up_no_other_request(serve):
    free = threading.Event()
    client = serve(max_queue=1, fallback=lambda _: free.wait(30) and "Slow")
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(client.post, "/v1/rewrite/batch", json={"dialogues": [ROW] * 100})
        until(lambda: figures(client)["rast_fallback_total",] == 100)
        assert client.post("/v1/rewrite", json=ALONE).json()["source"] == "model"
        assert not slow.done()
        free.set()
    assert {result["text"] for result in slow.result().json()["results"]} == {"Slow"}


def test_only_the_fallbacks_answers_are_logged_as_rows(serve, rewriter, tmp_path, caplog):
    over, path = threading.Event(), tmp_path / "log.jsonl"
    answers = iter([lambda: "Is the red kite big?", lambda: {}["kite"], over.wait])
    client = serve(fallback=lambda _: next(answers)(), timeout=0.5, log=TrainingLog(path))
    bodies = ({"messages": MESSAGES}, ROW, ROW, ALONE)
    texts = [client.post("/v1/rewrite", json=body).json()["text"] for body in bodies]
    over.set()
    assert texts == ["Is the red kite big?", *[rewriter.rewrite(ROW).text] * 2, "Hello."]
    counted = figures(client)
    assert (counted["rast_fallback_total",], counted["rast_fallback_failed_total",]) == (3, 2)
    assert "kite" not in caplog.text
    for log in (path, FIXTURES / "fallback-log-v1.jsonl"):
        (row,) = Corpora().rows(str(log), "train")
        assert row.items() >= {**ROW, "rewrite": texts[0], "format_version": 1}.items()
    assert os.name != "posix" or path.stat().st_mode & 0o777 == 0o600


def test_the_log_goes_on_in_an_old_file_and_spares_any_other(tmp_path, rewriter):
    path, old = tmp_path / "log.jsonl", (FIXTURES / "fallback-log-v1.jsonl").read_text()
    path.write_text(old.strip())
    TrainingLog(path).add(Dialogue(["a"], "b"), rewriter.rewrite(ROW), "c", "m")
    assert [row["rewrite"] for row in read_jsonl(path.read_text())] == ["Is the red kite big?", "c"]
    path.write_text("My notes")
    with pytest.raises(ValueError, match="name another file"):
        TrainingLog(path)
    assert path.read_text() == "My notes"


def test_auto_takes_the_first_model_of_the_language(rewriter):
    chats = [Dialogue(["A kite."], "Is it big?"), Dialogue(["风筝"], "它大吗"), Dialogue(["Коршун"], "Он большой?")]
    for models, default, routes in [
        (["auto"], "auto", ["en", "zh", None]),
        (["zh-small", "auto"], "auto", ["en", "zh-small", None]),
        (["zh-small"], "zh-small", [None, "zh-small", None]),
        (["zh", "org/mine"], "auto", ["org/mine", "zh", "org/mine"]),
    ]:
        catalogue = Catalogue(models, lambda _: rewriter)
        assert (catalogue.find(None), [catalogue.route("auto", chat) for chat in chats]) == (default, routes)


def test_schemathesis_finds_no_fault(serve, tmp_path):
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{serve(key='k').base_url}/openapi.json"]
    # A schema cannot say which lists are dialogues, so some requests that fit it are rightly refused.
    flags = ["--checks", "all", "--exclude-checks", "positive_data_acceptance", "-H", "Authorization: Bearer k"]
    flags += ["--max-examples", "25", "--generation-deterministic", "--phases", "examples,coverage,fuzzing"]
    done = subprocess.run([*command, *flags], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    assert "Tested: 6" in done.stdout


def test_a_mistake_in_the_command_gives_one_line(rast, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    assert "needs --fallback" in rast("serve", "--log", "log.jsonl").error
    assert "Unknown model" in rast("serve", "--model", "nothing", "--port", 0).error
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in rast("serve", "--port", taken.getsockname()[1]).error
    monkeypatch.setenv("RAST_SERVE_KEY", " ")
    assert "not empty" in rast("serve").error


@pytest.mark.skipif(os.name != "posix", reason="SIGTERM")
def test_the_command_serves_on_loopback_and_finishes_its_requests_on_sigterm(model_folder, rewriter, llm, tmp_path):
    llm.replies[:] = ["Is the red kite big?", SILENCE]
    flags = ["--model", model_folder, "--port", 0, "--log", tmp_path / "log.jsonl", "--min-confidence", 1]
    flags += ["--fallback", llm.url, "--fallback-model", "m", "--fallback-timeout", 2]
    command, environment = [sys.executable, "-m", "rast", "serve", *map(str, flags)], {"RAST_SERVE_KEY": "k"}
    with subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[1] for line in server.stderr if (found := re.match(r"Ready at (http://127\S+)", line)))
            with httpx2.Client(base_url=url, headers={"Authorization": "Bearer k"}, timeout=30) as client:
                assert client.post("/v1/rewrite", json=ROW).json()["source"] == "fallback"
                with ThreadPoolExecutor(1) as pool:
                    running = pool.submit(client.post, "/v1/rewrite", json=ROW)
                    until(lambda: len(llm.requests) > 1)
                    server.terminate()
            assert running.result().json()["text"] == rewriter.rewrite(ROW).text
            assert server.wait(30) == 0
        finally:
            server.kill()
        assert "kite" not in server.stderr.read()
    assert len(read_jsonl((tmp_path / "log.jsonl").read_text())) == 1
