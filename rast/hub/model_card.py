"""The card of an exported model: its source's card, or one made from the record of its training."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from ..core.configuration_rast import RastConfig
from ..dataset_scripts import BUILDERS
from ..inference.loading import bundled_names

_SCORES = {"em": "EM", "bleu4": "BLEU-4", "needless_edits": "Needless edits", "missed_edits": "Missed edits"}
_OLD_USAGE = re.compile(r"^## Use with transformers\n.*?(?=^## |\Z)", re.DOTALL | re.MULTILINE)
_USAGE = """## Use with transformers

```python
from transformers import pipeline

rewrite = pipeline("dialogue-rewriting", model={name}, trust_remote_code=True)
rewrite(["an earlier turn", "another turn", "the utterance to rewrite"])["text"]
```

It needs torch, transformers 5 and regex. With the rast package, use `Rewriter.from_pretrained({name})`. On Inference
Endpoints, `handler.py` takes `{{"inputs": dialogue, "parameters": {{"threshold": 0.5}}}}`.
"""
_BODY = """# {title}

A RaST dialogue rewriter. It makes the last utterance of a dialogue stand alone, by deleting words and inserting spans
of the context. It changes an utterance from a score of {config.threshold:.2f}.

## Training data and licences

{data}

## Scores

{scores}

## Limits

- A rewrite holds only words of the dialogue and a few function words. It cannot inflect, reorder or paraphrase.
- It can pick the wrong span, most of all on dialogues unlike its training data.
- It sees {config.window} tokens of a dialogue: the utterance, and parts of the turns before it.
"""


def model_card(source: Path, config: RastConfig, name: str) -> ModelCard:
    """`name` is what users will load it by."""
    readme = source / "README.md"
    card = ModelCard.load(readme) if readme.is_file() else _from_training(source, config, Path(name).name)
    if not card.data.get("license"):
        # No one licence is ours to give: those of the encoder and of the training data apply.
        card.data["license"], card.data["license_name"] = "other", "those-of-its-encoder-and-training-data"
    usage = _USAGE.format(name=json.dumps(name, ensure_ascii=False))
    card.text = f"\n{_OLD_USAGE.sub('', card.text).strip()}\n\n{usage}"
    return card


def _from_training(source: Path, config: RastConfig, title: str) -> ModelCard:
    # A run keeps its adapter one folder down.
    places = [source, source.resolve().parent] if source.resolve().name == "adapter" else [source]
    record = next((place / "training.json" for place in places if (place / "training.json").is_file()), None)
    run = json.loads(record.read_bytes()) if record else {}
    recipe, dev = run.get("recipe", {}), run.get("dev", {})
    scores = {key: round(dev[key], 1) for key in _SCORES if dev.get(key) is not None}
    dev_name = ", ".join(_names(recipe.get("dev") or recipe.get("train", ())))
    task = {"task_type": "text2text-generation", "task_name": "Dialogue rewriting"}
    dataset = {"dataset_type": "custom", "dataset_name": dev_name, "dataset_split": "validation"}
    results = [
        EvalResult(**task, **dataset, metric_type=key, metric_name=_SCORES[key], metric_value=value)  # type: ignore[arg-type]
        for key, value in scores.items()
    ]
    data = ModelCardData(
        library_name="transformers", tags=["dialogue-rewriting", "rast"], model_name=title, eval_results=results or None
    )
    body = _BODY.format(title=title, config=config, data=_origins(recipe), scores=_table(scores, run.get("dev_rows")))
    return ModelCard(f"---\n{data.to_yaml()}\n---\n\n{body}")


def _table(scores: Mapping[str, float], rows: int | None) -> str:
    if not scores:
        return "None were recorded."
    intro = f"On {rows} dev rows, from 0 to 100. These rows also chose the threshold, so new rows may score lower.\n"
    lines = (f"| {_SCORES[key]} | {value} |" for key, value in scores.items())
    return "\n".join([intro, "| Score | Dev |", "|---|---|", *lines])


def _origins(recipe: Mapping[str, Any]) -> str:
    if not recipe:
        return "They were not recorded."
    start = recipe["encoder"] or recipe["start_from"]
    if recipe["start_from"] in ("auto", *bundled_names()):
        start = "a model bundled with rast, whose card lists its own training data"
    else:
        start = f"`{start if _is_hub_id(start) else Path(start).name}`"
    lines = [f"- It started from {start}. The licences of that model apply too."]
    for name in _names(recipe["train"]):
        builder = BUILDERS.get(name)
        lines.append(f"- {builder.credit}. Licence: {builder.licence}." if builder else f"- {name}.")
    return "\n".join(lines)


def _names(sources: Sequence[Mapping[str, Any]]) -> list[str]:
    """The name of a user's file may itself be private."""
    kinds = (source["data"].partition(":")[0] for source in sources)
    others = {"scenes": "Model-written, model-labelled dialogue templates"}
    return list(dict.fromkeys(k if k in BUILDERS else others.get(k, "Rows supplied by its author") for k in kinds))


def _is_hub_id(name: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]*/[\w.-]+", name)) and not Path(name).exists()
