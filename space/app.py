"""The entry point of the Space. Gradio's own variables, such as GRADIO_SERVER_PORT, say where it listens."""

from pathlib import Path

from rast.space.page import serve

if __name__ == "__main__":
    serve(sorted(str(path.parent) for path in Path(__file__).parent.glob("models/*/config.json")))
