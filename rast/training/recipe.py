"""Recipes: everything about a training run, as YAML."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from ..augment.makers import MAKERS
from ..augment.noise import NOISES

RECIPES = Path(__file__).parents[1] / "recipes"

HEAD_WIDTH = 32

Share = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            _check_name(str(key), list(cls.model_fields), "key")
        return values


class Source(Section):
    """Some rows of a corpus or a file, or rows made from them."""

    data: str
    split: str | None = None
    unlabelled: bool = False
    rows: Annotated[str, Field(pattern=r"^(-?\d+)?:(-?\d+)?$")] = ":"
    split_by: str | None = None
    where: dict[str, list[Any]] | None = None
    avoid: str | None = None
    make: str = "labelled"
    size: PositiveInt | None = None
    noise: dict[str, Share] | None = None

    @property
    def lacks_rewrites(self) -> bool:
        return self.unlabelled and self.make == "labelled"

    @property
    def is_gold(self) -> bool:
        return not self.unlabelled and self.make == "labelled"

    @model_validator(mode="after")
    def _known_names(self) -> "Source":
        _check_name(self.make, list(MAKERS), "kind of row")
        _check_noise(self.noise or {})
        if self.unlabelled and self.make in ("unchanged", "fed_back", "substituted"):
            raise ValueError(f"unlabelled dialogues cannot make '{self.make}' rows")
        return self


class ModelSettings(Section):
    """Fields of `RastConfig`. `connectives` is how many to take from the training rows."""

    max_spans: PositiveInt | None = None
    connectives: NonNegativeInt = 0
    max_span_units: PositiveInt | None = None
    span_stops: str | None = None
    head_size: PositiveInt | None = None
    hints: bool | None = None
    change_head: bool | None = None
    lowercase: bool | None = None
    window: PositiveInt | None = None
    max_context_tokens: NonNegativeInt | None = None
    turn_share: Share | None = None
    insert_from: Share | None = None
    length_bonus: Share | None = None
    allow_repeats: bool | None = None
    window_style: Literal["leading", "chat"] | None = None
    late_hints: bool | None = None
    max_edits: NonNegativeInt | None = None
    candidates: PositiveInt | None = None
    min_confidence: Share | None = None


class Lora(Section):
    rank: PositiveInt = 24
    alpha: PositiveFloat = 32


class Reinforcement(Section):
    """`rewards` are `bleu`, `fluency` under `language_model`, `retrieval` in `corpus`, or `file.py:function`."""

    rewards: Annotated[list[str], Field(min_length=1)] = ["bleu"]
    language_model: str | None = None
    corpus: str | None = None
    retriever: str | None = None
    reward_weights: list[float] | None = None
    rl_weight: Share = 0.5
    num_generations: PositiveInt = 1
    baseline: Literal["greedy", "leave_one_out"] = "greedy"
    beta: Annotated[float, Field(ge=0)] = 0
    conversational: bool | None = None

    def trainer_settings(self) -> dict[str, Any]:
        """The fields of `RastRLConfig`."""
        return self.model_dump(exclude={"rewards", "language_model", "corpus", "retriever"}, exclude_none=True)

    @model_validator(mode="after")
    def _corpus_is_used(self) -> "Reinforcement":
        if (self.corpus or self.retriever) and "retrieval" not in self.rewards:
            raise ValueError("--corpus and --retriever are for the retrieval reward, as in the recipe rl-retrieval")
        return self


class Distillation(Section):
    """The student's size. Epochs take turns among `draws` sets of rows, which are all that the teacher reads."""

    layers: PositiveInt = 4
    width: Annotated[int, Field(gt=0, multiple_of=HEAD_WIDTH)] = 256
    state_weight: Annotated[float, Field(ge=0)] = 20
    draws: PositiveInt = 2


class Recipe(Section):
    """See docs/training.md for each key."""

    system: Literal["rast", "seq2seq", "trans-pg", "run", "language-model", "labeller"] = "rast"
    encoder: str | None = None
    encoder_layers: PositiveInt | None = None
    frozen_layers: PositiveInt | None = None
    start_from: str | None = None
    teacher: str | None = None
    labeller: str | None = None
    model: ModelSettings = ModelSettings()
    lora: Lora | None = None
    rl: Reinforcement | None = None
    distil: Distillation | None = None

    train: list[Source] = []
    dev: list[Source] = []
    dev_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    complete_share: Share = 0
    noise: dict[str, Share] = {}
    uncovered: Literal["closest", "drop"] = "closest"
    occurrences: PositiveInt = 4
    short_windows: list[Annotated[int, Field(ge=8)]] | None = None

    epochs: PositiveInt = 3
    max_steps: PositiveInt | None = None
    batch_size: PositiveInt = 32
    device_batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 3e-5
    head_learning_rate: PositiveFloat | None = None
    warmup: Annotated[float, Field(ge=0, lt=1)] = 0.05
    keep_rate: bool | None = None
    weight_decay: Share = 0.01
    dropout: Share | None = None
    precision: Literal["auto", "bf16", "fp32", "int8"] = "auto"
    seed: int = 0

    eval_steps: PositiveInt = 500
    metric: Literal["em", "bleu4", "right"] = "em"
    max_needless_edits: Annotated[float, Field(ge=0, le=100)] = 100
    output_dir: str = "runs/model"

    @model_validator(mode="after")
    def _consistent(self) -> "Recipe":
        if (self.encoder is None) == (self.start_from is None):
            raise ValueError("give either 'encoder' or 'start_from'")
        if self.distil and self.encoder_layers:
            raise ValueError("a student's depth is 'distil.layers', not 'encoder_layers'")
        if not self.train:
            raise ValueError("there are no training rows: pass --data, or list sources under 'train'")
        if self.system != "rast" and (self.start_from or self.lora or self.rl):
            raise ValueError(f"a {self.system} takes no 'start_from', 'lora' or 'rl'")
        if self.labeller and self.system != "trans-pg":
            raise ValueError("only a trans-pg reads the triples of a 'labeller'")
        if self.distil and (self.encoder or self.lora or self.rl):
            raise ValueError("'distil' takes its teacher from 'start_from', and goes with no 'lora' or 'rl'")
        if self.precision == "int8" and not self.lora:
            raise ValueError("'precision: int8' rounds the frozen weights, so it needs 'lora'")
        if any(source.lacks_rewrites for source in self.dev):
            raise ValueError("dev rows need rewrites")
        needs_rewrites = not (self.rl or self.distil or self.teacher or self.system in ("language-model", "labeller"))
        if needs_rewrites and any(source.lacks_rewrites for source in self.train):
            raise ValueError("the rows have no 'rewrite' column: map yours with --column rewrite=NAME, or use 'rl'")
        _check_noise(self.noise)
        return self


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def load_recipe(name: str | Path, **overrides: Any) -> Recipe:
    """Read a recipe by its name or path. `overrides` replace its keys; `lora.rank` names a key in a section."""
    path = RECIPES / f"{name}.yaml" if name in recipe_names() else Path(name)
    if not path.is_file():
        raise FileNotFoundError(f"Unknown recipe '{name}': give a YAML file or one of {', '.join(recipe_names())}.")
    try:
        values = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(values, dict):
        raise ValueError(f"{path} is not a recipe: expected lines of `key: value`.")
    for key, value in overrides.items():
        section, _, inner = key.partition(".")
        old = values.get(section)
        values[section] = {**(old if isinstance(old, dict) else {}), inner: value} if inner else value
    try:
        return Recipe.model_validate({"output_dir": f"runs/{path.stem}", **values})
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f", {part}" for part in first["loc"])
        raise ValueError(f"Recipe {name}{place}: {first['msg'].removeprefix('Value error, ')}") from None


def _check_noise(noise: dict[str, float]) -> None:
    for name in noise:
        _check_name(name, list(NOISES), "noise")


def _check_name(name: str, known: list[str], what: str) -> None:
    if name not in known:
        close = get_close_matches(name, known, 1)
        advice = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(known)}"
        raise ValueError(f"unknown {what} '{name}': {advice}")
