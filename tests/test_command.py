import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from builder_scripts.cli import COMMANDS


def test_help_and_usage_errors_import_nothing_slow(python):
    code = f"""import contextlib, io, sys
from builder_scripts.cli import main
for arguments in [["--help"], ["tell"], ["tell", "a", "--name", "x"], *([name, "--help"] for name in {COMMANDS})]:
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
        main(arguments)
print(sorted({{"torch", "numpy", "pydantic"}} & set(sys.modules)))"""
    assert python(code) == "[]\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--set", "colour=red"], "no setting 'colour'"),
        (["--set", "max_people=many"], "max_people"),
        (["--set", "resolver=./nowhere"], "cannot load the model"),
    ],
)
def test_bad_settings_are_one_line(vistpp, jsonl, arguments, cause):
    status, _, error = vistpp("annotate", jsonl([{"sentences": ["Hello."]}]), *arguments)
    assert (status, error.count("\n")) == (1, 1) and cause in error


@pytest.mark.parametrize("exists_publicly", [False, True])
def test_push_is_private_and_sends_only_the_export(vistpp, python, serve, jsonl, tmp_path, exists_publicly):
    vistpp("export", "dataset", tmp_path / "hub", "--dataset", jsonl([{"markup": ["[He](#1) ran."]}]))
    (tmp_path / "hub/diary.txt").write_text("mine")
    sent = {}

    def hub(request):
        action = (
            request.path.removeprefix("/api/")
            .removeprefix("datasets/me/stories")
            .partition("?")[0]
            .strip("/")
            .partition("/")[0]
        )
        sent[action] = request.body
        if action == "preupload":
            return 200, {
                "files": [
                    {"path": f["path"], "uploadMode": "regular", "shouldIgnore": False}
                    for f in json.loads(request.body)["files"]
                ]
            }
        return 200, {
            "repos": {"url": f"{address}/datasets/me/stories"},
            "": {"id": "me/stories", "private": not exists_publicly},
            "tree": [],
            "commit": {"commitUrl": f"{address}/datasets/me/stories/commit/1", "commitOid": "1"},
        }.get(action, {})

    address = serve(hub)
    code = "from builder_scripts.cli import main; print(main(['push', 'hub', 'me/stories']))"
    out = python(code, HF_ENDPOINT=address, HF_TOKEN="hf_test", HF_HUB_DISABLE_XET="1", HF_HUB_OFFLINE="0")
    created = json.loads(sent["repos"])
    assert created.get("private") is True or created.get("visibility") == "private"
    files = [
        line["value"]["path"] for line in map(json.loads, sent.get("commit", b"").splitlines()) if line["key"] == "file"
    ]
    assert (out[-2], files) == (("1", []) if exists_publicly else ("0", ["README.md", "data/train-00000.parquet"]))


def test_a_terminated_export_leaves_nothing_behind(album, jsonl, tmp_path):
    source = jsonl([{"photos": list(map(str, album))}] * 5000)
    command = ["export", "dataset", tmp_path / "out", "--dataset", source, "--with-pixels"]
    process = subprocess.Popen([sys.executable, "-m", "builder_scripts.cli", *command], cwd=Path(__file__).parents[1])
    while process.poll() is None and not any(tmp_path.glob(".partial-*/out/data/*")):
        time.sleep(0.05)
    process.terminate()
    assert (process.wait(), list(tmp_path.iterdir())) == (143, [source])
