"""Messages for the terminal, and tables for spreadsheets."""

import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from os import fsync
from pathlib import Path
from typing import TextIO
from uuid import uuid4

from tqdm import tqdm

_MONTH = (
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?"
    "|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)"
)
# The text that a spreadsheet would run as a formula, or show as something else.
_NOT_KEPT = re.compile(
    rf"""
      \s*[=+\-@].* | [\t\r'].*
    | (?!(0|[1-9]\d{{0,10}})$) [\s$(.]*\d[\d\s.,:/%)e+-]*  # 007, 1e5, 3-4; but not 12
    | \d+[-\s]?{_MONTH}[-\s]?\d* | {_MONTH}[-\s]?\d+
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def say(message: str) -> None:
    """Print to standard error, above any progress bar."""
    # A file's place in a list that the user never saw is of no help.
    message = re.sub(r"Sample \d+ \((.+?)\): ", r"\1: ", message)
    tqdm.write(f"sktexture: {message}", file=sys.stderr)


def as_text(name: str) -> str:
    """Put an apostrophe before a name that a spreadsheet would not keep as it is."""
    return f"'{name}" if _NOT_KEPT.fullmatch(name) else name


@contextmanager
def replace_atomically(path: Path, encoding: str) -> Iterator[TextIO]:
    """Yield a draft that takes the place of `path` only if all goes well."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not a file. Give a name such as features.csv.")
    path = path.resolve()
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        try:
            file = draft.open(
                "x", encoding=encoding, errors="backslashreplace", newline=""
            )
        except OSError as error:
            raise OSError(
                f"{path} cannot be written ({error.strerror}). Choose another folder."
            ) from error
        with file:
            yield file
            file.flush()
            fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        if draft.exists():
            draft.unlink()
