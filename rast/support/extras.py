"""Libraries that only some features need."""

from importlib.util import find_spec

_PACKAGES = {
    "demo": ("gradio", "gradio"),
    "haystack": ("haystack", "haystack-ai"),
    "langchain": ("langchain_core", "langchain-core"),
    "llamaindex": ("llama_index.core", "llama-index-core"),
    "onnx": ("onnxruntime", "onnxruntime onnxscript"),
}


class MissingExtraError(ImportError):
    pass


def is_installed(*modules: str) -> bool:
    return all(find_spec(module.partition(".")[0]) and find_spec(module) for module in modules)


def require(extra: str, module: str | None = None) -> None:
    """`module` is another of the extra's libraries than its main one."""
    module, package = module or _PACKAGES[extra][0], _PACKAGES[extra][1]
    if not is_installed(module):
        raise MissingExtraError(
            f'This needs {package}: run `pip install {package}`, or `pip install ".[{extra}]"` in a clone of rast.'
        )


def require_torch(purpose: str = "This") -> None:
    for module in ("torch", "transformers"):
        if not is_installed(module):
            raise not_in_slim_install(module, purpose)


def not_in_slim_install(module: str, purpose: str = "This") -> MissingExtraError:
    return MissingExtraError(
        f"{purpose} needs {module}, which the slim install leaves out: run `pip install .` in a clone of rast."
    )
