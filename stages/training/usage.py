"""What --help prints."""

from stages.settings import ROLES, Role
from stages.training.recipe_files import read_recipe, recipe_names

_FLAGS = """\
data:
  --train SOURCE          labelled questions: a file, or a name such as multirc:train
  --held_out SHARE|SOURCE what thresholds are fitted on (default: 0.1 of the training passages)
  --context PATH          a document or list of facts that the questions share
  --max_examples N        train each stage on N examples, drawn across all questions

models:
  --model NAME            the encoder to start from: a folder, owner/name[@revision], or tiny
  --lora                  train LoRA adapters; also --lora.rank N, --lora.top_layers N
  --freeze_embeddings     leave the word embeddings as they are
{stages}
the run:
  --output_dir FOLDER     where the result goes; the same command resumes a run that was killed
  --overwrite             replace what the folder holds
  --resume                succeed, and only upload, if the run is finished already
  --cache_dir FOLDER      share the earlier stages' scores and any pretraining between runs
  --keep_checkpoints      keep the Trainer's checkpoints when the run is finished
  --print_recipe          print the recipe with the flags applied, and stop
  --push_to_hub --hub_model_id OWNER/NAME

Every key of a recipe is a flag (--answerer.rule.threshold 0.5), and so is every field of
TrainingArguments (--learning_rate 3e-5, --use_cpu). docs/recipes.md lists the keys."""


def usage(alone: Role | None) -> str:
    earlier = ROLES[: ROLES.index(alone or "answerer")]
    stages = "".join(
        f"  {f'--{role} SOURCE':<24}use this trained {role}; --skip {role} does without\n" for role in earlier
    )
    if alone:
        head = f"usage: accelerate launch -m stages.training.train_{alone} [RECIPE] [flags]"
        head += f"\n\nTrains the {alone} alone."
    else:
        recipes = "\n".join(f"  {name:<28}{read_recipe(name)['description']}" for name in recipe_names())
        head = f"usage: stages train RECIPE [flags]\n\nRECIPE is a YAML file, or one of:\n{recipes}"
    return f"{head}\n\n{_FLAGS.format(stages=stages)}"
