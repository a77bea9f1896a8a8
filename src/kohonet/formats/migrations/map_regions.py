"""Version 1 kept the `--regions` of a map among its notes on the table."""

from typing import Any


def move_region_count(settings: dict[str, Any], state: dict[str, Any]) -> None:
    """Make it the setting `n_regions`."""
    if pairs := state.get("table", {}).get("dict"):
        if count := dict(pairs).get("n_regions"):
            settings["n_regions"] = count
        pairs[:] = [pair for pair in pairs if pair[0] != "n_regions"]
