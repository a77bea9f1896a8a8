"""Plots and the HTML report."""

from importlib import import_module
from typing import Any

# Imported on first use, so that a report does not wait for Matplotlib.
_NAMES = {
    "report.pages": ["Report", "classifier_report", "map_report", "comparison_report"],
    "plots.maps": [
        "plot_cells",
        "plot_u_matrix",
        "plot_hits",
        "plot_component",
        "plot_components",
        "plot_class_shares",
        "plot_regions",
    ],
    "plots.models": [
        "plot_training",
        "plot_mistakes",
        "plot_decision_regions",
        "plot_confusion_matrix",
    ],
    "plots.results": ["plot_comparison", "plot_explanation", "plot_importances"],
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kohonet.views' has no attribute {name!r}")
    return getattr(import_module(f"kohonet.views.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
