"""Runs the program, and turns what it says into warnings and errors."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import sysconfig
import warnings
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Error(Exception):
    """The program failed. The message gives the cause and the fix."""


class Note(UserWarning):
    """Something that an answer cannot be read without, such as runs that it leaves out."""


Error.__module__ = Note.__module__ = "hotspotdb"
# Python would show a note only once in a loop, though each answer needs it.
# The user's own filters come first.
warnings.simplefilter("always", Note, append=True)


class Outcome(NamedTuple):
    output: bytes
    #: What the program said besides its notes, such as the verdict of a comparison.
    sentence: str
    notes: list[str]


@cache
def find_program() -> Path:
    """The one that was installed with this package, since another on the PATH may be older."""
    above = list(Path(__file__).absolute().parents)
    # Under `pip --target` it is beside the package, and otherwise beside `lib/pythonX.Y`.
    folders = [prefix / "bin" for prefix in above[1:2] + above[4:5]]
    for folder in [*folders, Path(sysconfig.get_path("scripts"))]:
        if (folder / "hotspotdb").is_file():
            return folder / "hotspotdb"
    raise Error("the program of this package is missing\n  fix: install the package with pip")


def run(arguments: list[str], standard_input: str = "") -> Outcome:
    """Must be called by the method that the user called, for warnings to name the user's line."""
    try:
        done = subprocess.run(
            [find_program(), *arguments],
            input=standard_input.encode(),
            capture_output=True,
            # Jupyter asks every program for colour.
            env={**os.environ, "NO_COLOR": "1"},
            check=False,
        )
    except (OSError, ValueError) as error:
        raise Error(f"cannot run hotspotdb with these arguments: {error}") from None
    said = done.stderr.decode(errors="replace").strip()
    if done.returncode != 0:
        raise Error(said.removeprefix("error: ") or f"hotspotdb ended with {done.returncode}")
    sentences, notes = [], []
    # A message goes on in indented lines.
    for message in re.split(r"\n(?=\S)", said):
        kind, _, text = message.partition(": ")
        if kind in ("note", "warning"):
            warnings.warn(text, Note, stacklevel=3)
            notes.append(text)
        else:
            sentences.append(message)
    return Outcome(done.stdout, "\n".join(sentences), notes)


def tell(sentence: str) -> None:
    if sentence:
        print(sentence, file=sys.stderr)
