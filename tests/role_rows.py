"""Conversations in the layout of the `csrl` corpus, which a tiny labeller learns in seconds."""

from tiny import NAMES


def role_rows():
    rows = []
    for name in NAMES:
        opening = f"Tell me about {name}."
        named, speaker = _argument("ARG0", name, 0, opening), {"role": "ARG2", "text": "agent", "speaker": True}
        told = [_argument("V", "Tell", 0, opening), {**named, "role": "ARG1"}, speaker]
        for number, question in enumerate(["Is it big?", "Where is it now?"]):
            verb, other = (("Is", "big"), ("is", "Where"))[number]
            asked = [named, _argument("V", verb, 1, question), _argument("ARG1", other, 1, question)]
            rows += [
                {"conversation_id": f"{name} {number}", "context": context, "utterance": last, "arguments": arguments}
                for context, last, arguments in (([], opening, told), ([opening], question, asked))
            ]
    return rows


def _argument(role, text, turn, within):
    return {"role": role, "text": text, "turn": turn, "start": within.index(text)}
