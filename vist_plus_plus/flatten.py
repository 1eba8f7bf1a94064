"""Gather modules of this project flat in one folder, as the Hub's remote code must lie."""

import ast
import re
import sys
from collections.abc import Iterable
from importlib.metadata import packages_distributions
from importlib.util import find_spec
from pathlib import Path

_OUR_IMPORT = re.compile(r"^( *from )((?:vist_plus_plus|sotter_modeling)[\w.]*)(?= import )", re.MULTILINE)


def flatten(script: Path, folder: Path) -> set[str]:
    """Copy `script` to `folder` with all of ours that it imports, and give the names of those modules there."""
    gathered: set[str] = set()
    pending = [(script.stem, script)]
    while pending:
        name, path = pending.pop()
        source = path.read_text("utf-8")
        for _, module in _OUR_IMPORT.findall(source):
            if _flat_name(module) not in gathered:
                gathered.add(_flat_name(module))
                pending.append((_flat_name(module), source_file(module)))
        flat = _OUR_IMPORT.sub(lambda found: f"{found[1]}.{_flat_name(found[2])}", source)
        (folder / f"{name}.py").write_text(flat, "utf-8")
    return gathered


def source_file(module: str) -> Path:
    spec = find_spec(module)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(module)
    return Path(spec.origin)


def write_requirements(folder: Path, also: Iterable[str] = ()) -> None:
    """List the packages that the modules in `folder` import at their top, and `also` those needed in other ways."""
    imported = set()
    for node in (node for path in folder.glob("*.py") for node in ast.parse(path.read_text("utf-8")).body):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported.add(str(node.module))
    packages = packages_distributions()
    outside = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names
    needed = {packages.get(name, [name])[0].lower().replace("_", "-") for name in outside}.union(also)
    (folder / "requirements.txt").write_text("".join(f"{name}\n" for name in sorted(needed)), "utf-8")


def _flat_name(module: str) -> str:
    return module.removeprefix("sotter_modeling.").replace("vist_plus_plus", "vistpp").replace(".", "_")
