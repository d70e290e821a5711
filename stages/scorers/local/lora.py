"""Which weights learn, all of them or a LoRA adapter, and how those are saved."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from stages.errors import InputError
from stages.scorers.local.adapters import ADAPTER_FILES, adapter_config, has_local_base
from stages.scorers.local.backbone import Backbone
from stages.scorers.local.checkpoint import Checkpoint
from stages.scorers.local.weights import merged, save_checkpoint

_LAYER_NUMBER = re.compile(r"\.(\d+)\.")
_ADAPTED_MODULE = re.compile(r"base_model\.model\.(.+)\.lora_A\.weight")


def make_trainable(model: Any, new_weights: set[str], recipe: Any) -> Any:
    """Gives the model the `dropout`, `lora` and `freeze_embeddings` of a stage's `recipe`."""
    if recipe.dropout is not None:
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = recipe.dropout
            elif isinstance(getattr(module, "dropout", None), float) and model.config.is_encoder_decoder:
                module.dropout = recipe.dropout  # their attention keeps the rate as a number
    if recipe.lora:
        return _with_adapter(model, recipe.lora, new_weights)
    if recipe.freeze_embeddings:
        model.get_input_embeddings().requires_grad_(False)
    return model


def check_lora(backbone: Backbone, kind: str, lora: Any) -> None:
    """Refuses targets that the model lacks, and a `start_from` that is not an adapter of this very shape."""
    targets = _target_modules(backbone.skeleton(kind), lora)
    if lora.start_from is None:
        return
    folder = Path(lora.start_from).expanduser()
    if not all((folder / name).is_file() for name in ADAPTER_FILES):
        raise InputError(
            f"lora.start_from: {folder} holds no adapter; name the folder of a stage that was trained "
            "with lora, and neither with lora.merge nor from the model 'tiny'"
        )
    config, weights = adapter_config(folder), load_file(folder / ADAPTER_FILES[1])
    adapted = {match[1] for name in weights if (match := _ADAPTED_MODULE.fullmatch(name))}
    comparisons = {
        "model": (config["base_model_name_or_path"], _base_name(backbone)),
        "rank": (config["r"], lora.rank),
        "alpha": (config["lora_alpha"], _alpha(lora)),
        "targets or top_layers": (adapted, set(targets)),
    }
    for key, (had, wanted) in comparisons.items():
        if had != wanted:
            raise InputError(f"lora.start_from: {folder} differs in its {key}; use those of its own recipe")


def _target_modules(model: Any, lora: Any) -> list[str]:
    """The full names of the linear modules that a recipe's `lora` adapts, all in the encoder."""
    layer_of = {
        name: int(number[1])
        for name, module in model.named_modules()
        if isinstance(module, torch.nn.Linear)
        and "decoder" not in name.split(".")
        and (number := _LAYER_NUMBER.search(name))
    }
    for target in lora.targets or ():
        if not any(name.endswith(f".{target}") for name in layer_of):
            valid = sorted({name.rpartition(".")[2] for name in layer_of})
            raise InputError(f"the model has no module '{target}' for LoRA; choose from {', '.join(valid)}")
    layers = sorted(set(layer_of.values()))[-(lora.top_layers or 0) :]
    endings = tuple(f".{target}" for target in lora.targets) if lora.targets else ""
    return [name for name, layer in layer_of.items() if layer in layers and name.endswith(endings)]


def _with_adapter(model: Any, lora: Any, new_weights: set[str]) -> Any:
    """The head is trained whole and saved with the adapter, as is a pooler that the base did not bring."""
    from peft import LoraConfig, get_peft_model, set_peft_model_state_dict

    new_modules = {name.rpartition(".")[0] for name in new_weights if not name.startswith("classifier.")}
    config = LoraConfig(
        task_type="SEQ_2_SEQ_LM" if model.can_generate() else "SEQ_CLS",
        r=lora.rank,
        lora_alpha=_alpha(lora),
        lora_dropout=lora.dropout,
        target_modules=_target_modules(model, lora),
        modules_to_save=sorted(new_modules) or None,
    )
    adapted = get_peft_model(model, config)
    if lora.start_from:
        folder = Path(lora.start_from).expanduser()
        try:
            set_peft_model_state_dict(adapted, load_file(folder / ADAPTER_FILES[1]))
        except (KeyError, RuntimeError) as error:
            raise InputError(f"lora.start_from: {folder} has another head; set `head` to its own") from error
    return adapted


def _alpha(lora: Any) -> int:
    return lora.alpha or 2 * lora.rank


def _base_name(backbone: Backbone) -> str:
    return backbone.origin.repo if backbone.origin else str(backbone.folder)


def save_weights(
    checkpoint: Checkpoint, weights: dict[str, Any], backbone: Backbone, lora: Any, folder: Path
) -> None:
    """Write what was trained: the full `weights`, or an adapter that names its backbone or is merged in."""
    model, origin = checkpoint.model, backbone.origin
    if lora is None:
        checkpoint.tokenizer.save_pretrained(folder)
        model.save_pretrained(folder, state_dict=weights)
    elif lora.merge or backbone.is_temporary:
        save_checkpoint(replace(checkpoint, model=merged(model)), folder)
    else:
        config = model.peft_config["default"]
        config.base_model_name_or_path = _base_name(backbone)
        config.revision = origin.commit if origin else None
        model.save_pretrained(folder, save_embedding_layers=False)


def make_portable(scorer: Any) -> None:
    """Have an adapter saved as a whole checkpoint if its backbone is a folder, which nobody else has."""
    checkpoint = getattr(scorer, "checkpoint", None)
    if checkpoint and checkpoint.adapter and has_local_base(checkpoint.adapter):
        checkpoint.adapter = None


def is_adapter(scorer: Any) -> bool:
    return hasattr(scorer, "checkpoint") and scorer.checkpoint.adapter is not None
