"""A model's settings, apart from its encoder. Reading them needs neither torch nor transformers."""

from dataclasses import dataclass
from typing import Literal

FORMAT_VERSION = 2


@dataclass(kw_only=True, repr=False, eq=False)
class Settings:
    """The defaults are the paper's model; every extension is a setting.

    Args:
        max_spans: How many pieces may be inserted at one position.
        connectives: Function words that may be inserted though the context lacks them.
        max_span_units: The longest span, in units.
        span_stops: Marks that end a span, such as a full stop. Otherwise one may run on into the next sentence.
        head_size: The width of the additive attention.
        hints: Add each token's turn distance, repetition and shape to its embedding; in a `chat` window, also its
            place in a list, its Markdown style, and what it shares with the utterance.
        change_head: Decide once per utterance whether it needs a change, and tag given that it does.
        lowercase: Lower-case text for the tokenizer. Output keeps its case either way.
        window: The most tokens that the encoder sees.
        max_context_tokens: The most of them that go to the history, or 0 for all that the utterance leaves.
        turn_share: The share of a `leading` window that one context turn may take.
        threshold: The score from which an utterance is changed.
        confidence_weight: How far doubt about the best tags lowers the change head's score.
        insert_from: The probability from which decoding inserts a piece at a position.
        length_bonus: What decoding adds to a span's log-probability for each token. Spans tend to come out too short.
        allow_repeats: Keep an insertion whose words another edit, or the piece before it, already brings in.
        window_style: `leading` keeps the start of each turn. `chat` keeps what is likely to be referred to.
        late_hints: Add the hints to the encoder's output too, where the heads can read them directly.
        max_edits: Plan up to this many edits, each given those before it. With 0, each position decides alone.
        candidates: How many plans decoding completes, to take the likeliest whole.
        calibration: The weights of the change's log-odds, the tags' log-odds and 1: three for the log-odds that a
            change is needed, then three for the log-odds that ours is right if so.
        min_confidence: The confidence below which a turn goes to the fallback, if there is one.
    """

    max_spans: int = 1
    connectives: list[str] | tuple[str, ...] = ()
    max_span_units: int = 40
    span_stops: str = ""
    head_size: int = 256
    hints: bool = False
    change_head: bool = False
    lowercase: bool = False
    window: int = 256
    turn_share: float = 0.3
    threshold: float = 0.5
    confidence_weight: float = 0.0
    insert_from: float = 0.5
    length_bonus: float = 0.0
    allow_repeats: bool = True
    window_style: Literal["leading", "chat"] = "leading"
    late_hints: bool = False
    max_edits: int = 0
    candidates: int = 1
    calibration: list[float] | tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
    min_confidence: float = 0.5
    max_context_tokens: int = 0
    format_version: int = FORMAT_VERSION

    def check(self) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(f"This model has format version {self.format_version}: upgrade rast to read it.")
        if min(self.max_spans, self.max_span_units, self.head_size, self.candidates) < 1 or self.window < 8:
            raise ValueError("max_spans, max_span_units, head_size and candidates must be at least 1, and window 8.")
        if self.max_context_tokens < 0 or self.max_context_tokens == 1:
            raise ValueError(f"max_context_tokens must be 0, or at least 2, not {self.max_context_tokens}.")
        if not 0 < self.turn_share <= 1:
            raise ValueError(f"turn_share must be above 0 and at most 1, not {self.turn_share}.")
        if self.window_style not in ("leading", "chat"):
            raise ValueError(f"window_style is 'leading' or 'chat', not '{self.window_style}'.")
        if (self.max_edits and not self.change_head) or (self.candidates > 1 and not self.max_edits):
            raise ValueError("candidates needs max_edits, and max_edits needs change_head.")
        check_threshold(self.threshold)


def check_threshold(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise ValueError(f"The threshold must be between 0 and 1, not {threshold}.")
    return threshold
