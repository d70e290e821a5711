"""Shows that each of the paper's recipes runs on the real data: two steps a stage, on two questions.

    python benchmarks/paper_recipes.py --output results/paper-recipes.json

It proves the plumbing and no accuracy. Each pipeline is deleted as soon as its record is read.
"""

import argparse
import json
import shutil
import tempfile
import time
from functools import cache
from pathlib import Path
from unittest.mock import patch

from stages.readers import read_questions
from stages.settings import ROLES
from stages.training.command import main as train
from stages.training.folder import write_text
from stages.training.recipe_files import recipe_names

CAPS = (
    "--max_steps 2 --warmup_steps 0 --per_device_train_batch_size 1 --max_length 128 --save_strategy no "
    "--max_questions 2 --max_held_out 1 --max_report 1"
)


def run(recipe: str, model: str | None, scratch: Path) -> dict[str, object]:
    flags = CAPS.split() + (["--model", model] if model else [])
    flags += ["--pretrain.max_questions", "2"] if "-race-" in recipe else []
    folder, started = scratch / recipe, time.process_time()
    if status := train([recipe, *flags, "--output_dir", str(folder), "--cache_dir", str(scratch / "cache")]):
        raise SystemExit(f"{recipe} ended with status {status}")
    results = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    manifest = json.loads((folder / "stages.json").read_text(encoding="utf-8"))
    shutil.rmtree(folder)
    stages = {
        role: {
            "model": results[role].get("base_model", model),
            "head": manifest[role]["scorer"]["kind"],
            "datasets": results[role]["datasets"],
            "steps": results[role]["hyperparameters"]["steps"],
        }
        for role in ROLES
        if manifest[role]
    }
    reported = {name: results["report"][name] for name in ("dataset", "split", "questions", "context")}
    return {"stages": stages, "reported": reported, "cpu_seconds": round(time.process_time() - started)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", help="in place of the recipes' BERT-base, such as tiny")
    parser.add_argument("--output", type=Path, help="a JSON file for the record")
    args = parser.parse_args()
    record: dict[str, object] = {"format_version": 1, "flags": CAPS}
    # Each data set is read once for all recipes, since RACE takes longer to read than a run takes to train.
    with tempfile.TemporaryDirectory() as scratch, patch("stages.training.data.read_questions", _read_once):
        for recipe in recipe_names():
            if recipe.startswith(("multirc-", "openbookqa-")) and recipe.endswith(("-baseline", "-aq")):
                record[recipe] = run(recipe, args.model, Path(scratch))
                print(recipe, json.dumps(record[recipe]), flush=True)
    if args.output:
        write_text(args.output, json.dumps(record, indent=1) + "\n")


_read_once = cache(read_questions)

if __name__ == "__main__":
    main()
