"""Make the graphs that the bundled models lack, and delete those that none needs.

python -m rast.inference.onnx_backend.bundle [--all]
"""

import argparse
import shutil
from pathlib import Path

from ..loading import BUNDLED, bundled_names
from .graphs import name_graphs, write_missing
from .store import BUNDLED_GRAPHS, find_graphs


def needed_files() -> set[Path]:
    return {path for name in bundled_names() for path in name_graphs(BUNDLED / name).within(BUNDLED_GRAPHS).files()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="Make every graph again, as after a change to their code.")
    again = parser.parse_args().all
    for path in set(BUNDLED_GRAPHS.glob("*")) - (set() if again else needed_files()):
        path.unlink()
    for name in bundled_names():
        graphs = name_graphs(BUNDLED / name).within(BUNDLED_GRAPHS)
        print(name, *(path.name for path in graphs), flush=True)
        if again:
            write_missing(graphs, BUNDLED / name)
        # A model that has run on ONNX Runtime has left its graphs in the cache.
        for found, wanted in zip(find_graphs(BUNDLED / name).files(), graphs.files(), strict=True):
            if found != wanted:
                shutil.copyfile(found, wanted)


if __name__ == "__main__":
    main()
