"""Find groups, and predict classes and numbers, with neural networks that you can read."""

import lazy_loader

__version__ = "0.2.0"

# The names are in __init__.pyi, where type checkers see them. Each is imported on first use, so
# that `kohonet --help` waits for neither scikit-learn nor Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
