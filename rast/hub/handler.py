"""The entry point of Hugging Face Inference Endpoints. It is copied into each exported model."""

from typing import Any

from transformers import pipeline


class EndpointHandler:
    def __init__(self, path: str = ".") -> None:
        self.rewrite = pipeline("dialogue-rewriting", model=path, trust_remote_code=True)

    def __call__(self, data: dict[str, Any]) -> Any:
        """`inputs` is a dialogue or a list of them, and `parameters` may hold a `threshold`."""
        if "inputs" not in data:
            raise ValueError('Send a dialogue as {"inputs": ["an earlier turn", "the utterance"]}.')
        return self.rewrite(data["inputs"], threshold=(data.get("parameters") or {}).get("threshold"))
