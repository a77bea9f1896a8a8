"""Which of a column's categories a text is, however a file or pandas has spelled it."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kohonet.tables.cells import spelling
from kohonet.tables.names import by_fold, folded, tidy

UNLISTED = -1  # the code of a category that is not listed, and of the typical row
EMPTY_TEXTS = ("", "?")
NO_CATEGORY = [""]  # stands in for the categories of a column in which no text recurs
LONGEST_CODE = 2  # letters; in so short a text, such as the genotype Aa, the case has a meaning
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_TRUTHS = {"TRUE": "True", "true": "True", "FALSE": "False", "false": "False"}


def plain(text: str) -> str:
    """Texts with one plain form are one category."""
    text = tidy(text)
    return _TRUTHS.get(text, text)


def is_empty(text: str) -> bool:
    return text.strip() in EMPTY_TEXTS


@dataclass
class Categories:
    names: list[str]

    def code(self, text: str) -> float:
        """Its position among the names, `UNLISTED`, or NaN where it is empty."""
        return self._exact[text] if text in self._exact else self._nearly(text)

    @cached_property
    def spellings(self) -> dict[str, int]:
        """The names' positions, also by what trimming or parsing makes of each."""
        tidied = {plain(name): code for name, code in self._exact.items()}
        truths = {word: tidied[truth] for word, truth in _TRUTHS.items() if truth in tidied}
        parsed = {_as_parsed(name): code for name, code in tidied.items()}
        return parsed | truths | tidied | self._exact

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {} if self.names == NO_CATEGORY else {name: n for n, name in enumerate(self.names)}

    def _nearly(self, text: str) -> float:
        if is_empty(text):
            return np.nan
        if not self._exact:
            return UNLISTED
        if (text := plain(text)) in self.spellings:
            return self.spellings[text]
        alike = self._by_fold.get(folded(text), []) if len(text) > LONGEST_CODE else []
        return self.spellings[alike[0]] if len(alike) == 1 else UNLISTED

    @cached_property
    def _by_fold(self) -> dict[str, list[str]]:
        return by_fold(self.names)


def _as_parsed(text: str) -> str:
    """pandas reads the codes 007 and 1.50 as the numbers 7 and 1.5."""
    return spelling(float(text)) if len(text) < 16 and _NUMBER.fullmatch(text) else text
