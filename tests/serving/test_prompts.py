import json

import pytest

from rast import LlmFallback
from rast.core.dialogue_rast import parse_dialogue
from rast.serving.prompts import read_prompt

CONTEXT = ["Tell me about kites.", "Two kinds:\n\n- red\n- black"]
TAGGED = "<chat_history>\nUSER: {0}\nASSISTANT: {1}\nUSER: {2}\n</chat_history>"
SPRING = (
    "Be brief.\n\nConversation history:\nUSER: {0}\nASSISTANT: {1}\n{3}\nFollow-up query:\n{2}\n\nStandalone query:\n"
)
EXAMPLE = '历史记录: \n"""\nQ: 鹰是什么？\nA: 一种鸟。\n"""\n原问题: 它大吗\n检索词: ["鹰大吗"]\n----------------\n'
PROMPTS = {
    "ours": (TAGGED, "R"),
    "Open WebUI": (
        '### Task:\nRead the <chat_history> and give JSON: {{ "queries": ["one"] }}\n\n### Chat History:\n' + TAGGED,
        '{"queries": ["R"]}',
    ),
    "Spring AI": (SPRING.replace("{3}", ""), "R"),
    "Spring AI, repeating": (SPRING.replace("{3}", "USER: {2}\n"), "R"),
    "LangChain4j": (
        "Read this.\n\nConversation:\nUser: {0}\nAI: {1}\n\nUser query: {2}\n\nGive only the query!\n",
        "R",
    ),
    "FastGPT": (EXAMPLE * 2 + '历史记录: \n"""\nuser: {0}\nassistant: {1}\n"""\n原问题: {2}\n检索词: ', '["R"]'),
    "FastGPT, older": (EXAMPLE + '历史记录：\n"""\nQ: {0}\nA: {1}\n"""\n原问题：{2}\n检索词：', '["R"]'),
    "LangChain": ("Chat History:\n\nHuman: {0}\nAssistant: {1}\nFollow Up Input: {2}\nStandalone question:", "R"),
}


def read(text, system="Rewrite."):
    prompt = read_prompt([{"role": "system", "content": system}, {"role": "user", "content": text}])
    context, utterance = parse_dialogue(prompt.messages)
    return [*filter(None, context), utterance], prompt.reply("R")


@pytest.mark.parametrize("utterance", ["Is it big?", "Is it big?\n\nOr small?"])
@pytest.mark.parametrize("product", PROMPTS)
def test_a_products_prompt_gives_the_dialogue_and_the_form_of_the_reply(product, utterance):
    template, reply = PROMPTS[product]
    text = template.format(*CONTEXT, utterance)
    assert read(text) == read(text.replace("\n", "\r\n")) == ([*CONTEXT, utterance], reply)


@pytest.mark.parametrize("product", ["Open WebUI", "Spring AI", "LangChain4j", "FastGPT"])
def test_a_turn_that_quotes_another_template_stays_a_turn(product):
    quoted = "My template is\nChat History: x\nFollow Up Input: y\nStandalone question: z"
    assert read(PROMPTS[product][0].format(CONTEXT[0], quoted, "Why?"))[0] == [CONTEXT[0], quoted, "Why?"]


@pytest.mark.parametrize(
    "text",
    [
        "<chat_history>\nUSER: Hello?\n</chat_history>",
        "Conversation history:\n\n\nFollow-up query:\nHello?\n\nStandalone query:",
        "Conversation:\n\nUser query: Hello?\nGive only the query!",
        EXAMPLE + '历史记录: \n"""\n\n"""\n原问题: Hello?\n检索词: ',
    ],
)
def test_a_prompt_may_have_no_history(text):
    assert read(text)[0] == ["Hello?"]


@pytest.mark.parametrize(
    "text", ["How do I delete my chat history?", "Why does this fail?\n```\nuser: me\nbot: true\n```", "原问题是什么？"]
)
def test_a_chats_first_turn_is_no_prompt(text):
    assert read(text) == ([text], "R")


@pytest.mark.parametrize(
    "text",
    [
        '### Task:\nMake up a title, as { "title": "..." }\n' + TAGGED.format("a", "b", "c"),
        "### Task:\nGo on with this text.\n<text>Is it</text>",
        "Given this talk, write a search query.\nUser: Kites?\nAssistant: Birds.\nLast: Big?",
        "Rewrite as a standalone question, given the talk about kites: Is it big?",
        "<chat_history>\nUSER: Cut short",
        "<chat_history>\nAnn: Kites?\nBob: Birds.\nAnn: Big?\n</chat_history>",
        "Conversation history:\nUSER: Kites?\n\nFollow-up query:\n\nStandalone query:",
        "Conversation history:\nUSER: Kites?\n\nFollow-up query:\nBig?",
    ],
)
def test_another_prompt_is_an_error_and_no_echo(text):
    with pytest.raises(ValueError, match=r"prompt|speakers"):
        read(text)


def test_a_brace_in_a_query_does_not_mislead_open_webui():
    prompt = read_prompt([{"role": "user", "content": PROMPTS["Open WebUI"][0].format("a", "b", "c")}])
    reply = prompt.reply('Is {"a": 1} JSON?')
    assert json.loads(reply[reply.rfind("{") :]) == {"queries": ['Is {"a": 1} JSON?']}


def test_a_history_in_the_system_prompt_is_an_error():
    with pytest.raises(ValueError, match="system prompt"):
        read("Output: ", system="Complete the last question.\nUSER: Kites?\nASSISTANT: Birds.\nUSER: Big?")


def test_real_messages_are_never_taken_apart():
    messages = [{"role": "user", "content": text} for text in ("Look at this.", TAGGED.format("a", "b", "c"))]
    assert read_prompt(messages).messages == messages


def test_a_server_can_be_the_fallback_of_another(llm):
    llm.replies.append("R")
    turns = [*CONTEXT, "Is it big?"]
    roles = ("user", "assistant", "user")
    LlmFallback(llm.url, "m")([{"role": role, "content": text} for role, text in zip(roles, turns, strict=True)])
    system, user = llm.requests[0].body["messages"]
    assert read(user["content"], system["content"]) == (turns, "R")
