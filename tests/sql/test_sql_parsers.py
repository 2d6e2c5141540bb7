import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
from tiny import make_tokenizer
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM
from zoo import TABLES

from rast.sql import EndpointParser, LocalParser, Schema
from rast.sql.prompt import extract_sql

SCHEMA = Schema.from_spider(TABLES)
SILENCE = object()


@pytest.mark.parametrize(
    ("reply", "sql"),
    [
        (" SELECT 1\nFROM t ", "SELECT 1\nFROM t"),
        ("Here:\n```sql\r\nSELECT 1;\r\n```\nIt selects.", "SELECT 1;"),
        ("```text\nnote\n```\n```SQLite\nSELECT 1\n```", "SELECT 1"),
        ("```\nSELECT 1", "SELECT 1"),
        ("```SELECT\n1```", "SELECT\n1"),
        ("```sql SELECT 1```", "SELECT 1"),
        ("<think>SELECT 2?</think>To select it, run `SELECT 1`.", "SELECT 1"),
        ("SQL: SELECT ';\n\n';\nThat is all.", "SELECT ';\n\n';"),
        ("With pleasure.\nWITH a AS (\nSELECT 1) SELECT * FROM a\n\nDone.", "WITH a AS (\nSELECT 1) SELECT * FROM a"),
        ("DELETE FROM t WHERE a IN (SELECT 1)", "DELETE FROM t WHERE a IN (SELECT 1)"),
        ("```sql\n```", ""),
    ],
)
def test_sql_is_found_in_a_reply(reply, sql):
    assert extract_sql(reply) == sql


@pytest.fixture
def endpoint():
    """Yields a function that takes the replies to give: content, a status, raw bytes, or `SILENCE`."""
    replies, requests, over = [], [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.path, self.headers["Authorization"], body))
            if (reply := replies.pop(0)) is SILENCE:
                over.wait()
                return
            self.send_response(reply if isinstance(reply, int) else 200)
            self.end_headers()
            content = f"bad key {self.headers['Authorization']}" if isinstance(reply, int) else reply
            self.wfile.write(
                reply
                if isinstance(reply, bytes)
                else json.dumps({"choices": [{"message": {"content": content}}]}).encode()
            )

        def log_message(self, *arguments):
            pass

    def start(*given, **options):
        replies.extend(given)
        url = f"http://127.0.0.1:{server.server_port}/v1/"
        return EndpointParser(url, "m", **{"api_key": "secret", "wait": 0} | options), requests

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield start
        over.set()
        server.shutdown()


def test_the_endpoint_is_retried_until_it_answers(endpoint):
    parser, requests = endpoint(503, 429, None, "```sql\nSELECT 1\n```")
    assert parser("How many?", SCHEMA) == "SELECT 1"
    path, key, body = requests[3]
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer secret", "m")
    assert str(SCHEMA) in body["messages"][0]["content"]
    assert body["messages"][1] == {"role": "user", "content": "How many?"}


def test_replies_that_stay_empty_give_no_sql(endpoint):
    assert endpoint("", b'{"choices": []}', retries=1)[0]("How many?", SCHEMA) == ""


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([401], "HTTP 401"),
        ([500, 500], "HTTP 500"),
        ([SILENCE, SILENCE], "timed out"),
        ([b"<html>"], "chat completion"),
    ],
)
def test_a_lasting_fault_is_named_without_the_key(endpoint, replies, message):
    parser, requests = endpoint(*replies, retries=1, timeout=0.5 if SILENCE in replies else 60)
    with pytest.raises(OSError, match=message) as caught:
        parser("How many?", SCHEMA)
    assert len(requests) == len(replies)
    assert "secret" not in f"{caught.value} {parser}"


def test_the_command_line_reaches_the_endpoint(rast, zoo, endpoint, monkeypatch):
    parser, requests = endpoint(*["SELECT * FROM keeper"] * 3)
    monkeypatch.setenv("RAST_API_KEY", "mine\n")
    flags = ["--data-dir", ".", "--stage", "none", "--endpoint", parser.url, "--parser", "llama3:8b", "--json"]
    assert json.loads(rast("sql", "evaluate", *flags).out)["none"]["interaction_exact_match"] == 50
    assert {(key, body["model"]) for _, key, body in requests} == {("Bearer mine", "llama3:8b")}
    assert "http or https" in rast("sql", "chat", zoo, "--endpoint", "localhost", "--parser", "m").error


@pytest.mark.parametrize("kind", ["llama", "t5"])
def test_a_local_batch_gives_what_plain_generation_gives(tmp_path, kind):
    torch.manual_seed(0)
    tokenizer = make_tokenizer("wordpiece")
    sizes = {"vocab_size": len(tokenizer), "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    settings = (
        {"intermediate_size": 16, "initializer_range": 0.5}
        if kind == "llama"
        else {"d_ff": 16, "num_decoder_layers": 1}
    )
    config = AutoConfig.for_model(kind, **sizes, **settings, decoder_start_token_id=0)
    model = (AutoModelForCausalLM if kind == "llama" else AutoModelForSeq2SeqLM).from_config(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    parser, questions = LocalParser(str(tmp_path), max_new_tokens=4), ["Who?", "Where is the red kite now?"]

    def plain(question):
        prompt = torch.tensor([parser._prompt(question, SCHEMA)])
        new = model.generate(prompt, max_new_tokens=4)[0, prompt.shape[1] * (kind == "llama") :]
        return ("SELECT" * (kind == "llama") + tokenizer.decode(new, skip_special_tokens=True)).strip()

    expected = [plain(question) for question in questions]
    assert parser.batch(questions, SCHEMA) == [parser(question, SCHEMA) for question in questions] == expected
    assert kind == "t5" or expected[0] != expected[1]
