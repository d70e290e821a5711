"""The rows of the paper's tables at small scale, each as the words that follow `stages train`."""

from collections.abc import Sequence

SMALL = """
    --model cross-encoder/nli-deberta-v3-xsmall@a150876415327c80daeff35ca6f68f5ed8cf5c24
    --max_examples 2000 --max_held_out 250 --num_train_epochs 1 --per_device_train_batch_size 8
    --lora.rank 16 --lora.dropout 0 --dropout 0 --learning_rate 6e-4
    --train_sampling_strategy group_by_length --backend auto
"""
RACE_SLICE = "--pretrain.max_examples 400"
TABLES = ("multirc", "openbookqa", "openbookqa-race")
FULL_SIZE_ROW = "openbookqa-bert-base"


def training_rows(runs: str, flags: Sequence[str] = ()) -> dict[str, list[str]]:
    """In an order in which they can run: a row may take stages from the folders of earlier ones."""
    rows = {}
    for table in TABLES:
        shared = f"{SMALL} {RACE_SLICE}" if table.endswith("race") else SMALL
        # Every row has the one filter. The eliminator would learn just what CF + AQ's answerer did.
        same_filter, two, three = "--filter RUNS/multirc-cf-aq", f"{table}-cf-aq", f"{table}-cf-iae-aq"
        rows[f"{table}-baseline"] = f"{table}-baseline {shared}"
        rows[two] = f"{two} {shared} {'' if table == 'multirc' else same_filter}"
        rows[three] = (
            f"{three} {shared} {same_filter} --eliminator RUNS/{two} --eliminator.reuse_role answerer"
        )
        rows[f"{table}-averaged"] = f"""{three} {shared} {same_filter}
            --eliminator RUNS/{three} --eliminator.rule.threshold 0 --eliminator.select_one.drop 0
            --answerer RUNS/{three} --answerer.refit --answerer.rule.eliminator_weight 0.5"""
    rows[FULL_SIZE_ROW] = "openbookqa-baseline --train_sampling_strategy group_by_length"
    return {
        name: [
            word.replace("RUNS", runs)
            for word in [*f"{command} --output_dir RUNS/{name} --cache_dir RUNS/cache".split(), *flags]
        ]
        for name, command in rows.items()
    }


def reported_split(row: str) -> str:
    return "multirc:dev" if row.startswith("multirc") else "openbookqa:test"
