"""Version 1 held how a table was read as a plain dict, and counted its dates in whole days."""

from typing import Any


def declare_table_record(state: dict[str, Any]) -> None:
    if "table" in state:
        old = dict(state["table"]["dict"])
        whole_days = {"notation": {"kind": "date", "unit": "whole days"}}
        record = {key: old[key] for key in ("columns", "has_header", "target")}
        record["notations"] = {"dict": [[name, whole_days] for name in old["dates"]]}
        state["encoder"]["encoder"]["notations"] = record["notations"]
        state["table"] = {"table": record}
