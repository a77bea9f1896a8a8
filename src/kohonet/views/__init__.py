"""Plots and the HTML report. They draw what `kohonet.analysis` finds, and train nothing."""

import lazy_loader

# The names are in __init__.pyi. They load on first use, so a report does not wait for Matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
