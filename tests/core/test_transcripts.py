import json

import pytest

from rast.core.dialogue_rast import parse_dialogue
from rast.core.transcript_rast import parse_transcript

Q, U = "What is a kite?", "Is it big?\nI mean the wings."
A = "A bird.\n\n## Model\n\nModel: none\n- **User**: you\n\n---\n\n"
A += "```ini\nuser: kite\nAI: on\n```\n\n    user: red\nSystem: sky"


def read(text, roles=None):
    return parse_dialogue(parse_transcript(text, roles))


@pytest.mark.parametrize(
    ("user", "assistant"),
    [
        ("User: ", "Assistant: "),
        ("**User:** ", "**Assistant:** "),
        ("**Human**: ", "**Claude**: "),
        ("user:", "ChatGPT: "),
        ("You said:\n", "ChatGPT said:\n"),
        ("你说：\n", "ChatGPT 说：\n"),
        ("## User\n\n", "## Assistant\n\n"),
        ("[10:02] Customer: ", "Bot (10:03): "),
        ("用户：", "助手："),
    ],
)
@pytest.mark.parametrize(
    ("title", "between"), [("", "\n"), ("# Birds\n\n", "\n\n---\n\n"), ("Chat of 3 May\n", "\n\n")]
)
def test_transcripts_read_alike(user, assistant, title, between):
    turns = [user + Q, assistant + A, user + U, assistant + "Yes.\n\nAnything else?"]
    for count in (3, 4):
        text = title + between.join(turns[:count]) + between
        assert read(text) == read(text.replace("\n", "\r\n")) == ([Q, A], U)


@pytest.mark.parametrize(
    ("text", "turns"),
    [
        ("User: a\nSystem: Debian 12\nIs it new?", ["a\nSystem: Debian 12\nIs it new?"]),
        ("User: a\nModel: T14\nIs it new?", ["a\nModel: T14\nIs it new?"]),
        ("User: a\nModel: b\nUser: c", ["a", "b", "c"]),
        ("System: Be brief.\nUser: a\nAI: b\nUser: c", ["", "a", "b", "c"]),
        ("User: a\nAI: ```\nb\nUser: c", ["a", "```\nb", "c"]),
        ("User: a\nAI: ```sh\nuser: b\n```\nUser: c", ["a", "```sh\nuser: b\n```", "c"]),
        ("Customer: a\nAcme Help: b\nCustomer: c\nAcme Help: d", ["a", "b", "c"]),
        ("a\nAssistant: b\nUser: c", ["a", "b", "c"]),
        ("Q: a\nA: b\nQ: c", ["a", "b", "c"]),
        ("You\na\nChatGPT\nb\nYou\nc", ["a", "b", "c"]),
        ("a\n\n---\nModel: b\nc\n", ["a", "Model: b", "c"]),
        ("AI\nWho named it?", ["AI", "Who named it?"]),
        (json.dumps({"model": "m", "messages": [{"role": "user", "content": "a"}] * 2}, indent=1), ["a", "a"]),
        ('{"context": ["a"], "utterance": "b"}', ["a", "b"]),
    ],
)
def test_what_opens_a_turn(text, turns):
    assert read(text) == (turns[:-1], turns[-1])


def test_own_speakers_can_be_mapped():
    assert read("Ann: a\nBob: b\nAnn: c\nBob: d", {"ann": "user", "bob": "assistant"}) == (["a", "b"], "c")


def test_broken_json_is_not_read_as_lines():
    with pytest.raises(ValueError, match="starts like a JSON object"):
        parse_transcript('{"messages": [\n')
