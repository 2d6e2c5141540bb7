"""Find a function that the user names on the command line or in a recipe."""

import runpy
from collections.abc import Callable
from importlib import import_module
from typing import Any


def find_function(name: str) -> Callable[..., Any]:
    """`name` is `file.py:function` or `package.module:function`."""
    source, _, attribute = name.rpartition(":")
    if not source:
        raise ValueError(f"'{name}' names no function: write file.py:function or module:function.")
    try:
        found = (runpy.run_path(source) if source.endswith(".py") else vars(import_module(source))).get(attribute)
    except ModuleNotFoundError as error:
        raise ValueError(f"Cannot load {name}: {error}.") from error
    if not callable(found):
        raise ValueError(f"{source} has no function '{attribute}'.")
    return found
