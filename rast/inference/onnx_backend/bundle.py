"""Make the graphs that the bundled models lack, and delete those that none needs.

python -m rast.inference.onnx_backend.bundle [--all]
"""

import argparse
from pathlib import Path

from ..loading import BUNDLED, bundled_names
from .graphs import name_graphs, write_missing
from .store import BUNDLED_GRAPHS


def needed_files() -> set[Path]:
    return {path for name in bundled_names() for path in name_graphs(BUNDLED / name).within(BUNDLED_GRAPHS).files()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="Make every graph again, as after a change to their code.")
    kept = set() if parser.parse_args().all else needed_files()
    for path in set(BUNDLED_GRAPHS.glob("*")) - kept:
        path.unlink()
    for name in bundled_names():
        graphs = name_graphs(BUNDLED / name)
        print(name, *graphs, flush=True)
        write_missing(graphs.within(BUNDLED_GRAPHS), BUNDLED / name)


if __name__ == "__main__":
    main()
