"""Read text, JSON and tables as people save them, and write without leaving half a result."""

import csv
import io
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vist_plus_plus.errors import VistppError

MAX_FILE_BYTES = 4 * 2**30
_TITLE_ROWS = 30

Located = tuple[str, Any]  # where in which file, and what stands there


def read_text(path: str | Path) -> str:
    """UTF-8, or UTF-16 or UTF-32, with or without a byte order mark. `-` is standard input."""
    try:
        if str(path) != "-" and Path(path).stat().st_size > MAX_FILE_BYTES:
            raise VistppError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**30} GB; split it")
        data = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise VistppError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise VistppError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None


def is_json(text: str) -> bool:
    return re.match(r'\s*(\{|\[\s*[{"\[\]])', text) is not None


def json_values(text: str, path: str | Path) -> Iterator[Located]:
    """JSON Lines, indented JSON, or the items of a JSON list."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    gap = re.compile(r"[\s\ufeff]*")
    counted = 0
    while (position := gap.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise VistppError(f"{path}, line {line}: not valid JSON ({error})") from None
        except (RecursionError, ValueError):
            raise VistppError(f"{path}, line {line}: the JSON is nested too deeply, or has too long a number") from None
        if isinstance(value, list):
            yield from ((f"{path}, item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"{path}, line {line}", value


def table_rows(text: str, path: str | Path, is_header: Callable[[set[str]], Any], expected: str) -> Iterator[Located]:
    """The rows under the first line that `is_header` accepts, as dicts. Column names become `lower_case`."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**24))
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        headers = (
            [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in row]
            for _, row in zip(range(_TITLE_ROWS), rows, strict=False)
        )
        header = next((names for names in headers if is_header(set(names))), None)
        if header is None:
            continue
        if twice := [name for name in header if name and header.count(name) > 1]:
            raise VistppError(f"{path}: two columns are called {twice[0]}")
        rows = csv.reader(
            io.StringIO(text, newline="").readlines()[(above := rows.line_num) :], rows.dialect, strict=True
        )
        try:
            for row in rows:
                where, cells = f"{path}, line {above + rows.line_num}", [cell.strip() for cell in row]
                if any(cells[len(header) :]):
                    raise VistppError(f"{where}: more cells than columns; put text that holds {delimiter!r} in quotes")
                if any(cells):
                    yield where, dict(zip(header, cells + [""] * len(header), strict=False))
        except csv.Error as error:
            raise VistppError(f"{path}, line {above + rows.line_num}: broken quoting ({error})") from None
        return
    raise VistppError(f"{path}: neither JSON nor a table with {expected}")


def json_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).translate({0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"})


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A path to write a file or a folder to, which takes the place of `path` if all goes well."""
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
        yield Path(scratch, path.name)
        os.replace(Path(scratch, path.name), path)


@contextmanager
def new_folder(path: str | Path) -> Iterator[Path]:
    """As `replacing`, for a folder that must not hold anything yet."""
    if Path(path).exists() and (not Path(path).is_dir() or any(Path(path).iterdir())):
        raise VistppError(f"{path} is not an empty folder: name another, or remove it")
    with replacing(path) as folder:
        folder.mkdir()
        yield folder
