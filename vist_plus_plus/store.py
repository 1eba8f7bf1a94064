"""Finished work, kept under a key that names everything it came from."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vist_plus_plus.errors import VistppError

FORMAT_VERSION = 1


def key_of(*parts: Any) -> str:
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=16).hexdigest()


class Store:
    """One SQLite file, so that each result is there whole or not at all. Without a path it lives in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        with self._explained():
            self.database = sqlite3.connect(
                path or ":memory:", timeout=60, isolation_level=None, check_same_thread=False
            )
            (version,) = self.database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise VistppError(f"{path} has format {version}, from a later release: upgrade vist-plus-plus")
            self.database.executescript(
                f"""PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA user_version = {FORMAT_VERSION};
                CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value BLOB NOT NULL);"""
            )

    def __contains__(self, key: str) -> bool:
        with self._explained():
            return self.database.execute("SELECT 1 FROM results WHERE key = ?", (key,)).fetchone() is not None

    def __getitem__(self, key: str) -> bytes:
        with self._explained():
            row = self.database.execute("SELECT value FROM results WHERE key = ?", (key,)).fetchone()
        if row is None:
            raise KeyError(key)
        return bytes(row[0])

    def __setitem__(self, key: str, value: bytes) -> None:
        with self._explained():
            self.database.execute("REPLACE INTO results VALUES (?, ?)", (key, value))

    def __delitem__(self, key: str) -> None:
        with self._explained():
            self.database.execute("DELETE FROM results WHERE key = ?", (key,))

    def close(self) -> None:
        self.database.close()

    def file_digest(self, path: str | Path) -> str | None:
        """A digest of the file's content, or None if it cannot be read. It is read again only once it has changed."""
        try:
            status = Path(path).stat()
            key = key_of("file", str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            if key not in self:
                with open(path, "rb") as file:
                    self[key] = hashlib.file_digest(file, "sha256").digest()
        except (OSError, ValueError):
            return None
        return self[key].hex()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise VistppError(
                f"cannot keep work in {self.path}: {error}. Put that right and run the command again"
            ) from error
