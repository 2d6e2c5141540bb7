"""`accelerate launch train_scripts/train.py RECIPE ...` is `rast train RECIPE ...` in several processes."""

import sys

from rast.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
