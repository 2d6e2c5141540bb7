from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rast.core.dialogue_rast import Dialogue, UnknownRoleWarning, is_one_dialogue, parse_dialogue, parse_roles

pytestmark = pytest.mark.filterwarnings("error::rast.core.dialogue_rast.UnknownRoleWarning")

Q, A, U = TURNS = ["What is a kite?", "A bird of prey.", "Is it big?"]


def chat(shape, user="user", assistant="assistant"):
    return [shape(role, text) for role, text in zip([user, assistant, user], TURNS, strict=True)]


def openai(role, text):
    return {"role": role, "content": text}


def parts(*extra, **fields):
    return lambda role, text: {"role": role, "parts": [*extra, {"text": text, **fields}]}


ALIKE = {
    **{name: chat(openai, "Human", name) for name in ("bot", "AI", "model", "agent", "客服")},
    **{key: chat(lambda role, text, key=key: {"role": role, key: text}) for key in ("text", "message")},
    "gemini": {"contents": chat(parts({"text": "Hm.", "thought": True}, {"inlineData": {"data": "x"}}))},
    "vercel": chat(parts({"type": "step-start"}, {"type": "reasoning", "text": "Hm."}, type="text")),
    "empty content beside parts": [{"content": "", **message} for message in chat(parts())],
    "sharegpt": {"conversations": chat(lambda role, text: {"from": role, "value": text}, "human", "gpt")},
    "responses": {"input": chat(lambda role, text: openai(role, [{"type": "input_text", "text": text}]))},
    "assistants": chat(lambda role, text: openai(role, [{"type": "text", "text": {"value": text}}])),
    "chatgpt export": chat(lambda role, text: {"author": {"role": role}, "content": {"parts": [text]}}),
    "stored langchain": chat(lambda role, text: {"type": role, "data": {"content": text}}, "human", "ai"),
    "objects": chat(lambda role, text: SimpleNamespace(role=role, content=[SimpleNamespace(text=text)])),
    "tuples": chat(lambda *both: both),
    "pairs": [(Q, A), (U, None)],
    "pairs, then the utterance": [[Q, A], U],
    "keyed pairs": [{"question": Q, "answer": A}, {"user": U}],
    "history": {"history": [[Q, A]], "query": U},
    "chat_history": {"chat_history": [("human", Q), ("ai", A)], "input": U},
    "array": np.array(TURNS),
    "array in a row": {"context": np.array([Q, A], dtype=object), "utterance": U},
    "arrays of parts": np.array(chat(lambda role, text: openai(role, np.array([{"text": text}])))),
}


@pytest.mark.parametrize("name", ALIKE)
def test_other_products_chats_read_alike(name):
    assert parse_dialogue(ALIKE[name]) == ([Q, A], U)
    assert is_one_dialogue(ALIKE[name])
    assert not is_one_dialogue([ALIKE[name]] * 2)


def test_langchain_messages_and_pandas_rows():
    import pandas as pd
    from langchain_core.load import dumpd
    from langchain_core.messages import AIMessageChunk, HumanMessage, ToolMessage

    messages = [HumanMessage(Q), ToolMessage("x", tool_call_id="1"), AIMessageChunk(A), HumanMessage(U)]
    assert parse_dialogue(messages) == parse_dialogue(dumpd(messages)) == ([Q, "", A], U)
    assert parse_dialogue(pd.Series({"utterance": U, "context": [Q, A]})) == parse_dialogue(pd.Series(TURNS))


@pytest.mark.parametrize("result", [{"type": "tool_result", "content": "2 m"}, {"functionResponse": {"name": "f"}}])
def test_a_tools_result_is_no_utterance(result):
    call = {"role": "assistant", "tool_calls": []}
    assert parse_dialogue([*chat(openai), call, openai("user", [result])]) == ([Q, A], U)
    assert parse_dialogue([Q, openai("user", [result, {"text": U}])]) == ([Q], U)


def test_items_without_a_speaker_keep_their_place():
    items = [{"type": "reasoning", "summary": []}, {"type": "function_call_output", "output": "x"}]
    assert parse_dialogue([*items, *chat(openai)]) == (["", "", Q, A], U)


def test_an_unknown_role_is_skipped_with_a_warning_unless_it_is_mapped():
    messages = chat(openai, assistant="Helpdesk")
    with pytest.warns(UnknownRoleWarning, match="'Helpdesk'"):
        assert parse_dialogue(messages) == ([Q, ""], U)
    assert parse_dialogue(messages, parse_roles(["helpdesk=Assistant"])) == ([Q, A], U)
    assert parse_dialogue(chat(openai), {"assistant": "ignore"}) == ([Q, ""], U)
    with pytest.raises(ValueError, match="YOUR_ROLE=user"):
        parse_roles(["assistant=helpdesk"])


@pytest.mark.parametrize(
    ("dialogue", "named"),
    [
        ([{"role": "user", "body": U}], "'body'"),
        ([{"who": "user", "content": U}], "'who'"),
        ([openai("user", [{"words": U}])], "'words'"),
        ([openai("user", 7)], "not int"),
        ({"chat": TURNS}, "'chat'"),
        ([TURNS], "What is a kite"),
        (chat(openai, "caller"), "unknown roles: 'caller'"),
        (chat(lambda *both: both, "ann", "bob"), "unknown roles: 'ann', 'bob'"),
    ],
)
def test_an_unknown_shape_is_named(dialogue, named):
    with pytest.raises(ValueError, match=named):
        parse_dialogue(dialogue)


def test_dialogues_of_two_turns_stay_a_batch():
    assert not is_one_dialogue([["AI", "Who named it?"], [Q, U]])
    assert not is_one_dialogue([Dialogue([Q], U)])
    assert not is_one_dialogue([])


WORDS = st.sampled_from("role content parts text type user tool context utterance messages history query data".split())
JSON = st.recursive(
    st.none() | st.integers(0, 1) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)


@given(JSON | st.lists(st.fixed_dictionaries({"role": WORDS, "content": JSON})))
def test_any_json_gives_text_or_a_value_error(value):
    is_one_dialogue(value)
    try:
        context, utterance = parse_dialogue(value, on_unknown_role=len)
    except ValueError:
        return
    assert all(isinstance(turn, str) for turn in (*context, utterance))
