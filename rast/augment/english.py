"""What augmentation knows about English. The phrase lists are model-written."""

from collections.abc import Iterator, Sequence
from random import Random

import regex

from ..data.rows import Row


def _phrases(text: str) -> list[str]:
    return [phrase.strip() for phrase in text.split("|")]


_GREETINGS = _phrases(
    "hi | hello | hey | hey there | good morning | good evening | hello again | are you there | excuse me"
)
_ASSENTS = _phrases(
    """ok | okay | yes | yeah | yep | sure | no | nope | alright | all right | fine | great | perfect | cool | nice
    | good | awesome | got it | I see | understood | sounds good | yes please | not now | never mind | go ahead
    | wow | oh | hmm | interesting | that's right | that's fine | that works | that helps | makes sense | no problem
    | one moment | maybe | correct | exactly | of course | not really | good to know | that's great | I'm not sure
    | haha | oh no | wait"""
)
_CLOSINGS = _phrases(
    """thanks | thank you | thanks a lot | thank you so much | many thanks | thanks for your help | bye | goodbye
    | see you | good night | that's all | that's it for now | that will be all | I appreciate it | have a nice day
    | cheers | sorry | no thanks | nothing else | I'm done | talk to you later"""
)
_OFFERS = _phrases(
    "Shall I {}? | Would you like me to {}? | I can {} if you like. | Do you want me to {}? | Should I {}? | I will {}."
)
_SERVICES = _phrases(
    """check the order | send the address | book a table | explain the steps | set a reminder | cancel the booking
    | suggest a few | start a refund | make a list | describe the plans | go over the bill | call them
    | read it aloud"""
)
_OPPOSITES = _phrases(
    """most least | highest lowest | largest smallest | maximum minimum | first last | earliest latest
    | before after | more less | above below | over under | best worst | oldest youngest | longest shortest
    | average total | top bottom | ascending descending | higher lower | larger smaller | home away | won lost
    | greater less"""
)
OPPOSITES = {one: other for pair in map(str.split, _OPPOSITES) for one, other in (pair, pair[::-1])}
_WHAT_ABOUT = _phrases("how about {}? | what about {}? | and {}? | How about {}? | What about {}? | And {}? | {}?")
_INTRODUCTIONS = _phrases(
    "Tell me about {}. | Who is {}? | What can you tell me about {}? | I'm reading about {}. | Let's talk about {}."
)

_REFERS = regex.compile(
    r"\b(?:he|him|his|she|her|it|its|they|them|their|this|that|these|those|ones?|else|other|then|also|too|next)\b"
    r"|^(?:and|how about|what about)\b",
    regex.IGNORECASE,
)
_NAME = regex.compile(r"(?<=\S )(?:the )?\p{Lu}[\w-]+(?: (?:of |the )?\p{Lu}[\w-]+)*(?P<owner>['’]s\b)?")
_TOPIC = regex.compile(r" (?:of|about|for|in|on|with) (?P<topic>(?:[\w-]+ ){0,3}?[\w-]{4,})(?= ?[?.]?$)")
_PERSONS = (("he", "him", "his"), ("she", "her", "her"), ("it", "it", "its"), ("they", "them", "their"))
_BEFORE_SUBJECT = regex.compile(r"\b(?:is|was|did|does|has|can|will|would|when|after|before|that) $", regex.IGNORECASE)


def short_reply(random: Random) -> str:
    """A greeting, thanks or acknowledgement: complete in any context."""
    lists = random.choices(
        [[_GREETINGS], [_ASSENTS], [_CLOSINGS], [_ASSENTS, _CLOSINGS], [_CLOSINGS, _CLOSINGS]], [2, 5, 3, 3, 1]
    )[0]
    text = random.choice([" ", ", "]).join(dict.fromkeys(random.choice(phrases) for phrases in lists))
    return text if random.random() < 0.4 else text[0].upper() + text[1:] + random.choice(["", ".", ".", "!"])


def offer(random: Random) -> str:
    """A turn that invites a short reply."""
    return random.choice(_OFFERS).format(random.choice(_SERVICES))


def introduction(title: str, random: Random) -> str:
    return random.choice(_INTRODUCTIONS).format(regex.sub(r" \(.*\)$", "", title))


def what_about(words: str, random: Random) -> str:
    return random.choice(_WHAT_ABOUT).format(words)


def long_answer(opening: str, more: Sequence[str], random: Random) -> str:
    """An answer that goes on in Markdown, as an assistant's does."""
    style = random.choice(["- ", "* ", "{}. ", ""])
    lines = [random.choice(["", "", "## Details", "### Key points", "Here is an overview:", "**In short:**"])]
    for number, text in enumerate(more, 1):
        words = text.split() or ["More"]
        place = random.randrange(len(words))
        words[place] = random.choice(["{}", "**{}**", "**{}**:", "`{}`"]).format(words[place])
        source = random.choice(["", "", f" [{number}]", f" (https://example.org/{number})"])
        lines.append(style.format(number) + " ".join(words) + source)
    return opening + "\n\n" + "\n".join(filter(None, lines))


def looks_complete(turn: str) -> bool:
    return 4 <= len(turn.split()) <= 25 and not _REFERS.search(turn)


def restyle(row: Row, random: Random) -> Row:
    """Type the row with care, or as a hurried typist or a speech recogniser would."""
    careful, lower, bare = random.random() < 0.4, random.random() < 0.7, random.random() < 0.7

    def styled(text: str) -> str:
        text = regex.sub(r" (?=[,.?!](?: |$))", "", text.strip())
        if careful:
            return text[:1].upper() + text[1:]
        text = text.lower() if lower else text
        return (text.rstrip(".?!") or text) if bare else text

    context = [styled(turn) for turn in row["context"]]
    return {"context": context, "utterance": styled(row["utterance"]), "rewrite": styled(row["rewrite"])}


def shortened(context: Sequence[str], turn: str, random: Random) -> Iterator[str]:
    """Ways to say a complete turn as people do once its subject is known: by a pronoun, or not at all."""
    if _REFERS.search(turn):
        return
    history = " ".join(context).lower()
    words = regex.findall(r"\w+", history)
    # The context's own pronouns are our only clue to who or what a name is.
    person = max(_PERSONS, key=lambda forms: sum(map(words.count, set(forms))) + random.random())
    for name in _NAME.finditer(turn):
        before, after = turn[: name.start()], turn[name.end() :]
        if name[0].removesuffix(name["owner"] or "").lower() in history and not regex.search(
            r"\b(?:the|an?) $", before
        ):
            yield before + person[2 if name["owner"] else 0 if _BEFORE_SUBJECT.search(before) else 1] + after
    if (found := _TOPIC.search(turn)) and found["topic"].lower() in history and len(turn[: found.start()].split()) > 2:
        yield turn[: found.start()] + turn[found.end() :]
