"""Devices, number formats, pretrained models and time limits."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from logging import ERROR
from typing import Any

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from accelerate import DistributedDataParallelKwargs as Parallel
from transformers.utils import logging

from eccr.errors import ConfigError
from eccr.progress import stage


def accelerator() -> Accelerator:
    # A step trains one task, which leaves some weights unused, and the others wait while one process prepares.
    handlers = [Parallel(find_unused_parameters=True), InitProcessGroupKwargs(timeout=timedelta(hours=12))]
    return Accelerator(cpu=not torch.accelerator.is_available(), mixed_precision="no", kwargs_handlers=handlers)


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 wherever the hardware has it. Never float16, in which T5 overflows."""
    if device.type == "cuda":
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        fast = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=fast)


@contextmanager
def quietly() -> Iterator[None]:
    """Keep transformers' own notes and progress bars off the terminal."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(ERROR)
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]


def pretrained(loader: Any, name: str, **options: object) -> Any:
    """A config, tokenizer or model by its name on the hub, or from a folder. It never runs the model's own code."""
    try:
        with quietly(), stage(f"Loading {name}"):
            return loader.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise ConfigError(f"{name}: this model cannot be loaded: {str(error).strip().splitlines()[0]}") from error


def pretrained_model(loader: Any, name: str, **options: object) -> Any:
    # On a GPU, transformers would otherwise download compiled kernels and run them.
    return pretrained(loader, name, use_safetensors=True, use_kernels=False, dtype=torch.float32, **options)


def timed_batches(name: str, count: int, size: int, seconds: float) -> Iterator[slice]:
    """Consecutive slices of range(count), until they or the time run out."""
    deadline = time.monotonic() + seconds
    with stage(name, count) as advance:
        for start in range(0, count, size):
            yield slice(start, min(start + size, count))
            advance(size)
            if time.monotonic() > deadline:
                return
