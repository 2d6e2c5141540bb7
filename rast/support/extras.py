"""Libraries that only some features need."""

from importlib.util import find_spec

_PACKAGES = {
    "demo": ("gradio", "gradio"),
    "langchain": ("langchain_core", "langchain-core"),
    "llamaindex": ("llama_index.core", "llama-index-core"),
    "onnx": ("onnxruntime", "onnxruntime onnxscript"),
}


class MissingExtraError(ImportError):
    pass


def require(extra: str, module: str | None = None) -> None:
    """`module` is another of the extra's libraries than its main one."""
    module, package = module or _PACKAGES[extra][0], _PACKAGES[extra][1]
    if not (find_spec(module.partition(".")[0]) and find_spec(module)):
        raise MissingExtraError(
            f'This needs {package}: run `pip install {package}`, or `pip install ".[{extra}]"` in a clone of rast.'
        )
