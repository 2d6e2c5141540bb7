"""`rast train`."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from . import options


def train(
    recipe: Annotated[str, Argument(help="A recipe's name, such as finetune or paper, or a YAML file.")],
    data: Annotated[str | None, Option(help="Train on this corpus or labelled file, not on the recipe's rows.")] = None,
    dev_data: Annotated[str | None, Option(help="Dev rows. Without them, some of --data is held out.")] = None,
    data_dir: options.DataDir = None,
    output_dir: Annotated[Path | None, Option(help="Where the model goes. Default: runs/RECIPE.")] = None,
    model: Annotated[str | None, Option("--model", "--start-from", help="Go on from this rast model.")] = None,
    encoder: Annotated[str | None, Option(help="Start from this encoder, with new heads.")] = None,
    language_model: Annotated[str | None, Option(help="The causal language model of the fluency reward.")] = None,
    max_steps: int | None = None,
    epochs: int | None = None,
    batch_size: Annotated[int | None, Option(help="Rows per step, over all processes.")] = None,
    learning_rate: float | None = None,
    seed: int | None = None,
    settings: Annotated[
        list[str] | None, Option("--set", help="Any recipe key, as in lora.rank=8. Repeatable.")
    ] = None,
    column: options.Column = None,
    encoding: options.Encoding = "utf-8",
    role: options.Role = None,
    corpus: Annotated[
        str | None, Option(help="The passages of the retrieval reward. With them, --data joins the recipe's rows.")
    ] = None,
    retriever: Annotated[
        str | None, Option(help="bm25 (the default), an embedding model's Hub id, or file.py:function.")
    ] = None,
) -> None:
    """Train from a recipe. The same command resumes an interrupted run."""
    import yaml

    from ..training.recipe import load_recipe

    flags = {
        "max_steps": max_steps,
        "epochs": epochs,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "seed": seed,
        "rl.corpus": corpus,
        "rl.retriever": retriever,
    }
    overrides: dict[str, Any] = {key: value for key, value in flags.items() if value is not None}
    corpora = options.corpora(data_dir, encoding, column, role)
    if output_dir:
        overrides["output_dir"] = str(output_dir)
    if model or encoder:
        overrides |= {"start_from": model, "encoder": encoder, "encoder_layers": None}
    if data:
        splits = corpora.splits(data)
        if splits[0] == "test":
            raise ValueError(f"{data} has only a test split here, which is not for training.")
        source = {"data": data, "split": splits[0], "unlabelled": not corpora.is_labelled(data)}
        if not corpus:
            overrides |= {"train": [source], "dev": [{"data": data}] if "validation" in splits[1:] else []}
    if language_model:
        overrides["rl.language_model"] = language_model
    if dev_data:
        overrides["dev"] = [{"data": dev_data}]
    for setting in settings or ():
        key, equals, value = setting.partition("=")
        try:
            overrides[key] = yaml.safe_load(value if equals else "[")
        except yaml.YAMLError:
            raise ValueError(f"--set {setting}: expected KEY=VALUE, with the value in YAML.") from None
    loaded = load_recipe(recipe, **overrides)
    if data and corpus:
        loaded = load_recipe(recipe, **overrides | {"train": [*loaded.train, source]})

    from ..baselines.systems import train_system

    # Trainer prints its log, and stdout is for results.
    with redirect_stdout(sys.stderr):
        train_system(loaded, corpora)
    if os.environ.get("RANK", "0") == "0":
        print(loaded.output_dir)
