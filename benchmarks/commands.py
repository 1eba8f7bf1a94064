"""Each command and each call from another project, whole, in a new process, on a small and a large input."""

import itertools
import json
import os
import shlex
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchmarks.timing import timed
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.sources import read_source

_SCORE = "--references {data}/vist/test_stories.json --metrics readability,inter_story_repetition,bleu,rouge_lsum,cider"
_JUDGE = "--references {data}/vist/test_stories.json --model {server}/v1#scripted"
_SYSTEMS = "{data}/systems/arel.jsonl {data}/systems/tapm.jsonl"

# In order: later ones use what earlier ones leave. A number in a name counts its photos or stories.
COMMANDS = {
    "demo": "demo",
    "register": "register",
    "tell_1": "tell photos1.jsonl",
    "tell_20": "tell photos20.jsonl",
    "annotate_text_1": "annotate text1.jsonl",
    "annotate_text_1000": "annotate text1000.jsonl",
    "audit_text_200": "audit {data}/stories/labelled_dev.jsonl",
    "fetch_5": "fetch urls5.jsonl --images fetched5",
    "fetch_265": "fetch urls265.jsonl --images fetched265",
    "build_3": "build stories3.jsonl",
    "build_30": "build stories30.jsonl --work work",
    "build_30_again": "build stories30.jsonl --work work",
    "annotate_30_again": "annotate stories30.jsonl --work work",
    "build_annotated_5000": "build annotated5000.jsonl",
    **{
        f"export_{name}_{size}": f"export {words} {name}{size} --dataset annotated{size}.jsonl"
        for name, words, large in (
            ("dataset", "dataset", 5000),
            ("coco", "coco", 5000),
            ("pixels", "dataset --with-pixels", 1000),
            ("trl", "trl", 1000),
        )
        for size in (3, large)
    },
    "export_metrics": "export metrics spaces",
    "export_model": "export model model",
    "score_10": f"score arel10.jsonl {_SCORE}",
    "score_2_systems": f"score {_SYSTEMS} {_SCORE}",
    "judge_10": f"judge arel10.jsonl {_JUDGE}",
    "judge_2_systems": f"judge {_SYSTEMS} {_JUDGE}",
}
_MARKED = "import evaluate, json; s = [' '.join(json.loads(l)['markup']) for l in open('annotated{}.jsonl')]"
CALLS = {
    "load_dataset_5000": "import datasets; datasets.load_dataset('vist_plus_plus')['test'][0]",
    **{
        f"character_coref_{size}": _MARKED.format(size)
        + "; evaluate.load('character_coref').compute(predictions=s, references=s)"
        for size in (3, 5000)
    },
    "generate_5": """import json, transformers
processor = transformers.AutoProcessor.from_pretrained('model', trust_remote_code=True)
model = transformers.AutoModel.from_pretrained('model', trust_remote_code=True)
model.generate(**processor(images=json.load(open('photos5.jsonl'))['photos']))""",
}


def run(data: Path, recipe: Recipe) -> dict[str, Any]:
    """With the default recipe, offline: the models must have been downloaded."""
    figures = {}
    with tempfile.TemporaryDirectory() as name, _server(data / "vist/photos") as server:
        folder, places = Path(name), {"data": shlex.quote(str(data)), "server": server}
        caches = {f"HF_{kind}_CACHE": str(folder / kind) for kind in ("DATASETS", "MODULES", "ASSETS")}
        settings = os.environ | caches | {"HF_HUB_OFFLINE": "1", "PYTHONPATH": str(Path(__file__).parents[1])}
        python = partial(subprocess.run, cwd=folder, env=settings, check=True, stdout=subprocess.PIPE)
        _write_inputs(data, folder, server)
        for case, words in COMMANDS.items():
            command = [sys.executable, "-m", "builder_scripts.cli", *shlex.split(words.format(**places))]
            figures[case], finished = timed(partial(python, command))
            if case == "annotate_30_again":
                annotated = list(map(json.loads, finished.stdout.splitlines()))
                _write(folder, "annotated", ({**r, "story_id": None} for r in annotated), 3, 1000, 5000)
        for case, code in CALLS.items():
            figures[case], _ = timed(partial(python, [sys.executable, "-c", code]))
    return figures


def _write_inputs(data: Path, folder: Path, server: str) -> None:
    stories = read_source(data / "vist/stories.jsonl")[::-1]
    photos = list(dict.fromkeys(photo for story in stories for photo in story.photos))
    for size in (1, 5, 20):
        (folder / f"photos{size}.jsonl").write_text(json.dumps({"photos": photos[:size]}), "utf-8")
    names = [Path(photo).name for photo in photos]
    _write(folder, "urls", ({"photos": [name], "photo_urls": [f"{server}/{name}"]} for name in names), 5, 265)
    _write(folder, "stories", (story.to_dict() | {"split": "test"} for story in stories), 3, 30)
    _write(folder, "text", ({"sentences": s.sentences} for s in read_source(data / "vist/test_stories.json")), 1, 1000)
    _write(folder, "arel", map(json.loads, (data / "systems/arel.jsonl").read_text("utf-8").splitlines()), 10)


def _write(folder: Path, name: str, lines: Iterable[Mapping[str, Any]], *sizes: int) -> None:
    """A file for each size, with the lines repeated if there are too few."""
    texts = [json.dumps(line) + "\n" for line in lines]
    for size in sizes:
        (folder / f"{name}{size}.jsonl").write_text("".join(itertools.islice(itertools.cycle(texts), size)), "utf-8")


@contextmanager
def _server(photos: Path) -> Iterator[str]:
    """On loopback: the photos, and a chat endpoint that answers at once."""

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"choices": [{"message": {"content": "A"}}]}')

        def log_message(self, *_: Any) -> None:
            """There would be a line a request."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), partial(Handler, directory=photos)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
