"""What can be known of the machine without importing torch, which takes seconds."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

_is_forked = False


def is_surely_cpu(device: Any) -> bool:
    """Whether the named device is the CPU, or none is named and there is no sign of a GPU."""
    if device is None or device == "auto":
        return sys.modules.get("torch") is None and not _may_have_gpu()
    return device == "cpu"


def thread_count() -> int:
    """As many as torch uses, or would use."""
    if _is_forked:
        return 1
    if ask_torch := getattr(sys.modules.get("torch"), "get_num_threads", None):
        return ask_torch()
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores


def _may_have_gpu() -> bool:
    if sys.platform == "darwin" or Path("/dev/kfd").exists() or Path("/dev/dxg").exists():
        return True  # Apple's, AMD's, or any under WSL
    with suppress(OSError):
        return bool(ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"))
    return False


def _keep_to_one_thread() -> None:
    global _is_forked
    _is_forked = True
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


# A forked process, such as a worker of `Dataset.map`, lacks its parent's threads, and both torch and
# ONNX Runtime would wait for them for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_to_one_thread)
