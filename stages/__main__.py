"""`python -m stages`, which is also what `accelerate launch -m stages` runs."""

from stages.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
