"""How many float32 values a vector holds on this processor."""

import os

from llvmlite import binding
from numba import config


def _has_avx512() -> bool:
    settings = vars(config)  # Numba fills these in from the environment
    if settings["CPU_FEATURES"] is not None:
        return "+avx512f" in settings["CPU_FEATURES"]
    return not settings["CPU_NAME"] and bool(binding.get_host_cpu_features().get("avx512f"))


# Sixteen lanes on narrower registers spill every tile to memory, but give the right results:
# KOHONET_LANES lets a test try either width on any processor.
LANES = {"8": 8, "16": 16}.get(os.environ.get("KOHONET_LANES", ""), 16 if _has_avx512() else 8)
