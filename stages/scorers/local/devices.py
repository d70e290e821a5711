"""Which device runs the models, and how fast it is."""

import os
import time

import torch

from stages.errors import InputError, notice
from stages.processes import process_count


def pick_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or else the best one here; under `accelerate launch`, this process's own GPU."""
    if isinstance(name, torch.device) and name.index is not None:
        return _usable(name)  # a program chose it for this process, as the Trainer does
    if name is None or name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    gpus = 1
    if str(name) == "cuda" and torch.cuda.is_available():
        gpus = torch.cuda.device_count()
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")) % gpus)
    else:
        device = _usable(name)
    if device.type != "cpu" and (processes := _processes_on_this_machine()) > gpus:
        notice(
            f"{processes} processes share {_gpus(gpus)}, and each loads its own copy "
            "of the models; start one process for each GPU, and leave the device out"
        )
    return device


def require_a_gpu_for_each_process() -> None:
    """Refuse to train with two processes on one GPU, where they could not exchange their gradients."""
    if 0 < (gpus := torch.cuda.device_count()) < (processes := _processes_on_this_machine()):
        raise InputError(
            f"{processes} processes were launched on a machine with {_gpus(gpus)}; "
            "lower --num_processes to one for each GPU, or pass --use_cpu"
        )


def operations_per_second(device: torch.device, bfloat16: bool = False, size: int = 768) -> float:
    """Time matrix products for a twentieth of a second."""
    matrix = torch.ones(size, size, device=device, dtype=torch.bfloat16 if bfloat16 else None)
    float((matrix @ matrix)[0, 0])  # the first product also starts the threads or the device
    started, products = time.perf_counter(), 0
    while (seconds := time.perf_counter() - started) < 0.05:
        float((matrix @ matrix)[0, 0])
        products += 1
    return 2 * size**3 * products / seconds


def _processes_on_this_machine() -> int:
    if process_count() == 1:
        return 1
    return int(os.environ.get("LOCAL_WORLD_SIZE") or int(os.environ.get("LOCAL_RANK", "0")) + 1)


def _gpus(count: int) -> str:
    return "1 GPU" if count == 1 else f"{count} GPUs"


def _usable(name: str | torch.device) -> torch.device:
    try:
        device = torch.device(name)
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"the device '{name}' is not available here; use 'cpu', or leave the device out to have it picked"
        ) from error
    return device
