"""Which of a folder's files hold its rows."""

import re


def counting_order(name: object) -> str:
    """A key that puts part.2 before part.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name))
