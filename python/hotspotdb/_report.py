"""The HTML report, shown in a notebook."""

from __future__ import annotations

import html
import os
from pathlib import Path

_SQLITE_HEADER = b"SQLite format 3\0"


class Report:
    """One page, which a notebook shows inline. `html` is its text.

    The notebook must be trusted, and grows by the size of the page.
    """

    def __init__(self, html: str) -> None:
        self.html = html

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page. It replaces any file but a database."""
        target = Path(path).expanduser()
        if target.is_file():
            with target.open("rb") as file:
                if file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER:
                    message = f"{target} is a database, and was left as it is; name another file"
                    raise FileExistsError(message)
        target.write_text(self.html, encoding="utf-8")

    def __repr__(self) -> str:
        return f"<hotspotdb.Report of {len(self.html) / 1e6:.1f} MB; .save(path) writes it>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's style and address apart from the notebook's.
        style = "width: 100%; height: 800px; border: 0"
        source = html.escape(self.html)
        return f'<iframe title="hotspotdb report" style="{style}" srcdoc="{source}"></iframe>'
