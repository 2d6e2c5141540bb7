"""A folder's tokenizer, without transformers."""

from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from ..loading import read_tokenizer
from ..stored import TOKENIZER_FILE, check_tokenizer, read_json


class PlainTokenizer:
    """As much of a transformers tokenizer as `RastProcessor` uses."""

    is_fast = True

    def __init__(self, folder: Path) -> None:
        path = folder / TOKENIZER_FILE
        try:
            self.backend_tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # the library raises the bare class
            raise ValueError(f"{path} is damaged ({error}): get it again.") from None
        names = read_json(folder / "tokenizer_config.json")
        for role in ("bos", "cls", "eos", "pad", "sep", "unk"):
            token = names.get(f"{role}_token")
            text = token["content"] if isinstance(token, dict) else token
            setattr(self, f"{role}_token_id", self.backend_tokenizer.token_to_id(text) if text else None)


def find_tokenizer(folder: Path) -> Any:
    check_tokenizer(folder)
    return PlainTokenizer(folder) if (folder / TOKENIZER_FILE).is_file() else read_tokenizer(folder)
