import pytest

from rast import Rewriter
from rast.core.dialogue_rast import parse_dialogue
from rast.inference.routing import choose_language

ENGLISH = ["What should I watch tonight?", "You could try a heist series."]


@pytest.mark.parametrize(
    "dialogue",
    [
        ["¿Qué es un volcán?", "Una abertura de la corteza terrestre.", "¿Es peligroso?"],
        ["Was ist eine Wärmepumpe?", "Ein Gerät, das Wärme ins Haus bringt.", "Was kostet sie?"],
        ["Wie hoch ist die Zugspitze?", "2962 Meter.", "Watzmann?"],
        ["Qui est Colette ?", "Une romancière.", "Où est-elle née ?"],
        ["quanto custa o trem para o porto", "Custa 30 euros.", "e de ônibus"],
        [*ENGLISH, "¿Dónde la puedo ver?"],
    ],
)
def test_another_language_gets_no_model(dialogue):
    result = Rewriter.from_pretrained().rewrite(dialogue)
    assert (result.text, result.reason, result.confidence) == (dialogue[-1], "language", 0)


@pytest.mark.parametrize(
    "dialogue",
    [
        *([*ENGLISH, said] for said in ("y", "hw mch iz it", "la casa de papel", "Los Angeles?", "2", "im en route")),
        ["de niro films", "Heat, Casino", "oscars?"],
        ["kubectl logs", "ok", "pods?"],
    ],
)
def test_short_or_misspelt_english_is_english(dialogue):
    assert choose_language(parse_dialogue(dialogue)) == "en"
