"""Builds that are killed, or spread over Ray, give the rows of an undisturbed one."""

import contextlib
import os
import signal
import sqlite3
import subprocess
import sys
import time

import psutil
import pytest
from conftest import ROOT
from PIL import Image

from vist_plus_plus.builder import load_built

SMALL = ["--set", "detector_size=256", "--set", "segmenter_size=224"]
# The last bits of a model's output can depend on the number of threads, and a Ray worker has one.
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"}


def start(source, cache, *flags):
    command = [sys.executable, "-m", "builder_scripts.cli", "build", source, "--cache-dir", cache, *SMALL, *flags]
    return subprocess.Popen(list(map(str, command)), env=ENVIRONMENT, cwd=source.parent)


def rows(cache):
    return load_built(cache)["train"].remove_columns("images").to_list()


def photos_done(cache):
    try:
        with sqlite3.connect(f"file:{cache}/vist_plus_plus_work/work.sqlite?mode=ro", uri=True) as store:
            return store.execute(
                "SELECT count(*) FROM results WHERE instr(CAST(value AS TEXT), 'is_plain')"
            ).fetchone()[0]
    except sqlite3.Error:
        return 0


@pytest.fixture(scope="module")
def undisturbed(album, tmp_path_factory):
    folder = tmp_path_factory.mktemp("resuming")
    for number in range(18):
        Image.open(album[number % 5]).rotate(number).save(folder / f"{number}.jpg")
    lines = [
        f"{story},{(3 * story + place) % 18}.jpg,She met guest {story} and he waved."
        for story in range(8)
        for place in range(3)
    ]
    (folder / "in.csv").write_text("\n".join(["story_id,photo,sentence", *lines]))
    assert start(folder / "in.csv", folder / "cache").wait() == 0
    return folder / "in.csv", rows(folder / "cache")


def test_a_killed_build_resumes(undisturbed, tmp_path):
    source, expected = undisturbed
    build = start(source, tmp_path)
    while photos_done(tmp_path) < 9 and build.poll() is None:
        time.sleep(0.05)
    build.kill()
    assert build.wait() == -signal.SIGKILL and photos_done(tmp_path) >= 9
    assert start(source, tmp_path).wait() == 0
    assert rows(tmp_path) == expected
    assert [row["story_id"] for row in expected] == list("01234567")


def test_ray_gives_the_same_rows_though_a_worker_is_killed(undisturbed, tmp_path):
    source, expected = undisturbed
    build, killed = start(source, tmp_path, "--ray"), []
    while not killed and build.poll() is None:
        time.sleep(0.1)
        for child in psutil.Process(build.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if not killed and "_Worker" in " ".join(child.cmdline()) and "submit" in " ".join(child.cmdline()):
                    child.kill()
                    killed.append(child.pid)
    assert build.wait() == 0 and killed
    assert rows(tmp_path) == expected
