"""Tell English from other languages in Latin letters, by their commonest words.

Detectors that judge by letters call a short or misspelt English turn foreign. Here a turn that shows no sign takes
the language of its context, and a dialogue that shows none is English.
"""

import regex

_ENGLISH = frozenset(
    """the of and to it that this these those what which who whom whose how why when where does did are were be been
    have has had with for from about you your my they them their she his can could would should there not any more
    some than then one but if or at by its please thanks yes just much many other get tell show""".split()
)
# Those that are also English words or common abbreviations are left out.
_OTHERS = {
    "Spanish": """el la los las del una que qué cómo como cuál cual cuánto cuanto cuándo cuando dónde donde quién por
        para con es está esta este eso más pero su sus se lo de en y tiene puedo puede muy gracias también""",
    "German": """der das und ist nicht ein eine einen ich sie wie wer wo wann warum welche viel mit für auf von zu dem
        den des sind wird kann gibt auch oder aber bei nach wurde ihr sein danke bitte im kostet""",
    "French": """le les une et est qui quoi quel quelle combien pourquoi où dans avec sur du au aux ce cette il elle je
        vous nous pas sont peut merci qu ça""",
    "Italian": "che è di gli della delle dei nel sono cosa quanto quale perché anche più questo posso grazie",
    "Portuguese": "é um uma não você qual quem onde são da em ao mais isso ele ela tem obrigado",
    "Dutch": "het een van wat hoe niet ik zijn voor dat ook naar hoeveel waar welke wordt heeft",
    "Nordic": "och är att det vad hur jag inte på og hvad hva hvordan ikke jeg til med av",
    "Polish and Czech": "jest nie się jak czy ile jaki gdzie dla że na jsou kde kolik jaký",
    "Turkish": "bir ve bu ne için nasıl nedir ile kaç mı mi çok daha",
    "Indonesian": "yang apa itu ini adalah dengan untuk tidak saya bagaimana berapa dari bisa dan",
    "Vietnamese": "là của và có không gì nó tôi được này bao nhiêu một",
    "Romanian, Hungarian and Finnish": "și în cât pentru sunt az és egy hogy nem mikä mitä ja ei että onko",
}
_FOREIGN = frozenset(" ".join(_OTHERS.values()).split())
# A capital inside a sentence marks a name, as in Los Angeles, and a path or an identifier is no prose.
_WORD = regex.compile(r"(?<![\w/.@-])(?:\p{Ll}+|(?<=(?:^|[.?!¿¡\n])\s*)\p{Lu}\p{Ll}*)(?![\w/@]|\.\w)")
_FEWEST_SIGNS, _LONG = 2, 4


def is_foreign(utterance: str, context: str) -> bool:
    english, foreign = _signs(utterance)
    if english > foreign:
        return False
    around_english, around_foreign = _signs(context)
    if around_english > around_foreign:
        # Keywords such as "la casa de papel" are a name in an English chat, and a sentence is not.
        return foreign - english >= _FEWEST_SIGNS + (utterance.isascii() and len(utterance.split()) <= _LONG)
    return foreign + around_foreign - english - around_english >= _FEWEST_SIGNS


def _signs(text: str) -> tuple[int, int]:
    words = {word.lower() for word in _WORD.findall(text)}
    return len(words & _ENGLISH), len(words & _FOREIGN) + ("¿" in text)
