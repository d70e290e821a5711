"""Trains a recipe's stages in order: `python train.py RECIPE`, or `accelerate launch train.py RECIPE`."""

import sys

from stages.training.command import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
