"""Where the files that come with the package lie."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
WEIGHTS = _PACKAGE / "weights"
# A checkout has `metrics`, `model_cards` and `docs` at its top. A wheel must not, and carries them inside the package.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent
