import json

import pytest
import torch
from llm_stand_in import choice
from tiny import make_tokenizer
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM
from zoo import TABLES

from rast.sql import EndpointParser, LocalParser, Schema
from rast.sql.answers import NamedParser, answer_all
from rast.sql.local import _is_finished
from rast.sql.prompt import INSTRUCTION

SCHEMA = Schema.from_spider(TABLES)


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


def test_an_endpoint_without_a_system_role_gets_one_message(endpoint):
    parser, requests = endpoint((400, "System role not supported"), "SELECT 1", (400, "No such model"))
    assert parser("How many?", SCHEMA) == "SELECT 1"
    assert requests[1].body["messages"] == [
        {"role": "user", "content": f"{INSTRUCTION}\n\n{SCHEMA}\n\nQuestion: How many?"}
    ]
    with pytest.raises(OSError, match="No such model"):
        parser("How many?", SCHEMA)
    assert len(requests) == 3


def local_parser(tmp_path, kind="llama"):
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
    return LocalParser(str(tmp_path), max_new_tokens=4), model, tokenizer


@pytest.mark.parametrize("kind", ["llama", "t5"])
def test_a_local_batch_gives_what_plain_generation_gives(tmp_path, kind):
    (parser, model, tokenizer), questions = local_parser(tmp_path, kind), ["Who?", "Where is the red kite now?"]
    assert parser.batch(questions, SCHEMA) == ["", ""]  # cut off
    parser._read = lambda tokens, _: tokenizer.decode(tokens, skip_special_tokens=True)

    def plain(question):
        prompt = torch.tensor([parser._prompt(question, SCHEMA)])
        new = model.generate(prompt, max_new_tokens=4)[0, prompt.shape[1] * (kind == "llama") :]
        return tokenizer.decode(new, skip_special_tokens=True)

    expected = [plain(question) for question in questions]
    assert parser.batch(questions, SCHEMA) == [parser(question, SCHEMA) for question in questions] == expected
    assert kind == "t5" or expected[0] != expected[1]


@pytest.mark.parametrize(
    ("reply", "last", "sql"),
    [
        (" a FROM t", 9, ""),
        (" a FROM t", 2, "SELECT a FROM t"),
        (" a FROM t;", 9, "SELECT a FROM t;"),
        (" a FROM t\n```", 9, "SELECT a FROM t"),
        (" a FROM t\n\nThis query lists all", 9, "SELECT a FROM t"),
    ],
)
def test_a_local_query_counts_only_if_it_ended(tmp_path, monkeypatch, reply, last, sql):
    parser, model, _ = local_parser(tmp_path)
    assert model.generation_config.eos_token_id == 2
    monkeypatch.setattr(parser._tokenizer, "decode", lambda *_, **__: reply)
    assert parser._read([last], "```sql\nSELECT") == sql


def test_a_semicolon_in_a_string_does_not_stop_generation():
    assert not _is_finished(" a FROM t WHERE b = ';")


@pytest.mark.parametrize("system", ["{{ raise_exception('System role not supported') }}", ""])
def test_a_template_without_a_system_role_still_gets_the_schema(tmp_path, system):
    parser, _, tokenizer = local_parser(tmp_path)
    parser._tokenizer.chat_template = (
        "{% for m in messages %}{% if m.role == 'system' %}"
        + system
        + "{% else %}{{ m.content }}{% endif %}{% endfor %}"
    )
    text = f"{INSTRUCTION}\n\n{SCHEMA}\n\nQuestion: Who?```sql\nSELECT"
    assert parser._prompt("Who?", SCHEMA) == tokenizer.encode(text, add_special_tokens=False)
    parser._tokenizer.chat_template = "{{ raise_exception('No') }}"
    with pytest.raises(ValueError, match="chat template"):
        parser("Who?", SCHEMA)
