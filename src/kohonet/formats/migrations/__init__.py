"""From each released format of the model file to the next.

A step rewrites a file's description, and may add arrays. It names only tags and keys.
"""

from typing import Any

import numpy as np

from kohonet.formats.migrations import version1

_STEPS = {1: version1.upgrade}
FORMAT_VERSION = max(_STEPS) + 1


def upgraded(description: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    for version in range(description["version"], FORMAT_VERSION):
        description = _STEPS[version](description, arrays)
    return description
