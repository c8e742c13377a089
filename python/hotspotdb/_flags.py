"""Keywords as command-line flags. The program checks them, so none is listed here."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping
from numbers import Real

from ._program import Error


def _plain(value: object) -> object:
    """A scalar of NumPy, as a DataFrame gives them, becomes Python's own."""
    item = getattr(value, "item", None)
    return item() if item and getattr(value, "ndim", None) == 0 else value


def _text(keyword: str, value: object) -> str:
    value = _plain(value)
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, Real) and math.isfinite(value):
        return str(int(value) if isinstance(value, bool) else value)
    raise Error(f"`{keyword}` takes text, a path or a finite number, and not {value!r}")


def to_flags(keywords: Mapping[str, object]) -> Iterator[str]:
    """Each value is joined to its flag, so one that starts with `-` stays a value."""
    for keyword, given in keywords.items():
        flag, value = "--" + keyword.rstrip("_").replace("_", "-"), _plain(given)
        if value is True:
            yield flag
        elif isinstance(value, Mapping):
            for name, setting in value.items():
                # `--param` would take "1.10" for a number.
                is_text = flag == "--param" and isinstance(setting, str)
                yield f"{'--text-param' if is_text else flag}={name}={_text(keyword, setting)}"
        elif isinstance(value, (list, tuple)):
            if not value:
                raise Error(f"`{keyword}` is an empty list; to give no value, leave it out")
            yield from (f"{flag}={_text(keyword, element)}" for element in value)
        elif value is not None and value is not False:
            yield f"{flag}={_text(keyword, value)}"
