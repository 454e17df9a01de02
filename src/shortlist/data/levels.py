"""Which spellings are one level, and the order of levels."""

import unicodedata


def level_key(text: str) -> str:
    """What the spellings of one level share: all but spaces, Unicode form and case."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()
