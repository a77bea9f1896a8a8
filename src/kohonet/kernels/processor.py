"""What this processor's vectors are like."""

import os

from llvmlite import binding
from numba import config


def _has(feature: str) -> bool:
    settings = vars(config)  # Numba fills these in from the environment
    if settings["CPU_FEATURES"] is not None:
        return f"+{feature}" in settings["CPU_FEATURES"].split(",")
    return not settings["CPU_NAME"] and bool(binding.get_host_cpu_features().get(feature))


MASKS_LOADS = _has("avx")  # whether loading part of a vector is one instruction
# Sixteen lanes on narrower registers spill every tile to memory, but give the right results:
# KOHONET_LANES lets a test try either width on any processor.
LANES = {"8": 8, "16": 16}.get(os.environ.get("KOHONET_LANES", ""), 16 if _has("avx512f") else 8)
