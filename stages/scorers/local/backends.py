"""Which backend computes a model, given what was asked for and the machine."""

from typing import Any

from stages.errors import InputError
from stages.scorers.local.checkpoint import Checkpoint
from stages.scorers.settings import Backend


def resolve_backend(wanted: Backend, checkpoint: Checkpoint) -> Backend:
    """int8 is for the models that have graphs; the others of a pipeline stay in float32."""
    if wanted in ("torch", "bfloat16"):
        return wanted
    if wanted == "int8" and not checkpoint.on_cpu:
        raise InputError("the int8 backend runs on a CPU; use the device 'cpu', or the backend 'auto'")
    if checkpoint.on_cpu and checkpoint.outline.has_graphs:
        return "int8"
    return "bfloat16" if wanted == "auto" and _has_bfloat16(checkpoint.model.device) else "torch"


def _has_bfloat16(device: Any) -> bool:
    """In hardware; emulated, it is slower than float32."""
    import torch

    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # torch has no public question for this.
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
