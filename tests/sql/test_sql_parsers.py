import json

import pytest
import torch
from llm_stand_in import choice
from tiny import make_tokenizer
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM
from zoo import TABLES

from rast.sql import EndpointParser, LocalParser, Schema
from rast.sql.answers import NamedParser, answer_all
from rast.sql.prompt import extract_sql

SCHEMA = Schema.from_spider(TABLES)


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
def endpoint(llm):
    def start(*replies, **options):
        llm.replies[:] = replies
        return EndpointParser(llm.url + "/", "m", **{"api_key": "secret", "wait": 0} | options), llm.requests

    return start


def test_the_endpoint_is_retried_until_it_answers(endpoint):
    parser, requests = endpoint(503, 429, "```sql\n```", "SELECT 2?</think>```sql\nSELECT 1\n```")
    assert parser("How many?", SCHEMA) == "SELECT 1"
    path, headers, body = requests[3]
    assert (path, headers["authorization"], body["model"]) == ("/v1/chat/completions", "Bearer secret", "m")
    assert str(SCHEMA) in body["messages"][0]["content"]
    assert body["messages"][1] == {"role": "user", "content": "How many?"}
    assert "secret" not in repr(parser)


@pytest.mark.parametrize("reply", ["", b'{"choices": []}', choice("SELECT * FROM keeper", "length")])
def test_replies_that_stay_empty_or_cut_off_give_no_sql(endpoint, reply):
    assert endpoint(reply, retries=1)[0]("How many?", SCHEMA) == ""


def test_an_empty_reply_is_asked_again_in_the_next_run(endpoint, tmp_path):
    parser, requests = endpoint("", "SELECT 1", retries=0)
    named, question = NamedParser("m", parser.url), ("How many?", SCHEMA)
    vars(named)["parser"] = parser
    answers = [answer_all(named, [question], tmp_path / "cache.jsonl")[question] for _ in range(3)]
    assert (answers, len(requests)) == (["", "SELECT 1", "SELECT 1"], 2)


def test_the_command_line_reaches_the_endpoint(rast, zoo, endpoint, monkeypatch):
    parser, requests = endpoint(*["SELECT * FROM keeper"] * 3)
    monkeypatch.setenv("RAST_API_KEY", "mine\n")
    flags = ["--data-dir", ".", "--stage", "none", "--endpoint", parser.url, "--parser", "llama3:8b", "--json"]
    assert json.loads(rast("sql", "evaluate", *flags).out)["none"]["interaction_exact_match"] == 50
    assert {(sent.headers["authorization"], sent.body["model"]) for sent in requests} == {("Bearer mine", "llama3:8b")}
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
