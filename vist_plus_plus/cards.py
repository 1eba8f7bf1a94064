"""Fill the cards in `model_cards`. Measured figures come from docs/results.md, the one place that has them."""

import html
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from vist_plus_plus.shipped import DATA


def write_card(name: str, folder: Path, **values: Any) -> None:
    environment = Environment(
        loader=FileSystemLoader(DATA / "model_cards"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["text"] = _as_text
    card = environment.get_template(f"{name}.md").render(results=_results, **values)
    (folder / "README.md").write_text(card, "utf-8")


def _results(heading: str) -> str:
    sections = re.split(r"^## (.+)\n", (DATA / "docs/results.md").read_text("utf-8"), flags=re.MULTILINE)
    return sections[sections.index(heading) + 1].strip()


def _as_text(value: Any) -> str:
    """A user's text, such that Markdown shows it as it is."""
    return re.sub(r"([\\`*_\[\]|{}])", r"\\\1", html.escape(" ".join(str(value).split()), quote=False))
