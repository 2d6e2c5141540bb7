import pytest
from llm_stand_in import SILENCE, choice

from rast import LlmFallback
from rast.inference.endpoint import ChatEndpoint, EndpointError, NoAnswerError

ASKED = [{"role": "user", "content": "Hello?"}]
CHAT = [{"role": "user", "content": "Tell me about kites."}, {"role": "user", "content": "Are they big?"}]


def complete(llm, *replies, **options):
    llm.replies[:] = replies
    return ChatEndpoint(llm.url, "m", **{"wait": 0} | options).complete(ASKED)


def test_a_model_that_refuses_a_temperature_is_never_sent_one_again(llm):
    refusal = 400, "Unsupported value: 'temperature' does not support 0 with this model."
    assert complete(llm, refusal, "One", retries=0) == "One"
    assert complete(llm, "Two", retries=0) == "Two"
    assert [sent.body.get("temperature") for sent in llm.requests] == [0, None, None]


@pytest.mark.parametrize(
    ("reply", "kind", "message"),
    [
        ({"error": {"message": "Overloaded"}}, EndpointError, "reported an error. Overloaded"),
        (choice("Half", "error"), EndpointError, "reported an error"),
        (choice("Half of", "length"), NoAnswerError, "cut off"),
        (choice("Some", "content_filter"), NoAnswerError, "refused"),
        (choice("Sorry.", refusal="I cannot."), NoAnswerError, "refused"),
        ("<think>Never closed", NoAnswerError, "empty"),
        (None, NoAnswerError, "empty"),
        (503, EndpointError, "HTTP 503"),
    ],
)
def test_a_bad_reply_is_retried_and_never_accepted(llm, reply, kind, message):
    assert complete(llm, reply, "Good") == "Good"
    with pytest.raises(kind, match=message):
        complete(llm, reply, retries=1)
    assert len(llm.requests) == 4


def test_all_kinds_of_retry_share_one_allowance(llm):
    with pytest.raises(NoAnswerError):
        complete(llm, 503, "", 503, "", "Too late", retries=3)
    assert len(llm.requests) == 4


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Not this.</think>\nThis",
        "Not this.\n</think>\n\nThis",
        choice([{"type": "thinking", "text": "Not this."}, {"type": "text", "text": "This"}]),
        choice("This", reasoning_content="Not this."),
    ],
)
def test_reasoning_is_no_part_of_the_answer(llm, reply):
    assert complete(llm, reply) == "This"


@pytest.mark.parametrize(
    ("reply", "message", "tries"),
    [(401, "HTTP 401", 1), (400, "HTTP 400", 1), (SILENCE, "timed out", 1), (b"<html>", "chat completion", 1)],
)
def test_a_lasting_fault_is_named_without_the_key(llm, reply, message, tries):
    options = {"timeout": 0.2, "retries": 0} if reply is SILENCE else {}
    with pytest.raises(EndpointError, match=message) as caught:
        complete(llm, reply, api_key="secret", **options)
    assert len(llm.requests) == tries
    assert "secret" not in str(caught.value)


def test_only_our_own_key_is_sent(llm, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "theirs")
    monkeypatch.delenv("RAST_API_KEY", raising=False)
    llm.replies.append("Are kites big?")
    fallback = LlmFallback(f"{llm.url}/chat/completions?api-version=1", "m")
    fallback(CHAT)
    monkeypatch.setenv("RAST_API_KEY", "ours\n")
    fallback(CHAT)
    assert [sent.headers.get("authorization") for sent in llm.requests] == [None, "Bearer ours"]
    assert {sent.path for sent in llm.requests} == {"/v1/chat/completions?api-version=1"}
    assert "theirs" not in str(llm.requests)


@pytest.mark.parametrize(
    "reply", ['"Are kites big?"', "**Standalone query:** Are kites big?", "```\nAre kites big?\n```"]
)
def test_the_llm_fallback_takes_the_wrapping_off_a_reply(llm, reply):
    llm.replies.append(reply)
    assert LlmFallback(llm.url, "m")(CHAT) == "Are kites big?"


def test_the_llm_fallback_bounds_what_it_sends_and_takes(llm):
    llm.replies.append("Kites are birds of prey. " * 100)
    turns = [{"role": "assistant", "content": f"Turn {n}. " + "word " * 5000} for n in range(200)]
    with pytest.raises(NoAnswerError, match="too long"):
        LlmFallback(llm.url, "m", retries=0)([CHAT[0], *turns, CHAT[1]])
    prompt = llm.requests[0].body["messages"][-1]["content"]
    assert len(prompt) < 31_000
    assert all(text in prompt for text in ("USER: Tell me about kites.", "ASSISTANT: Turn 199.", "Are they big?"))
