import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

# Before the libraries read them: no test may touch the user's own dataset or registered metrics.
_CACHES = tempfile.TemporaryDirectory(prefix="vistpp-tests-", ignore_cleanup_errors=True)
for _name in ("HF_DATASETS_CACHE", "HF_MODULES_CACHE", "HF_METRICS_CACHE", "HF_ASSETS_CACHE"):
    os.environ[_name] = str(Path(_CACHES.name, _name))

ROOT = Path(__file__).parents[1]
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=200, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("VISTPP_TEST_DATA"):
        pytest.skip("set VISTPP_TEST_DATA to the folder of outside test data")
    return Path(os.environ["VISTPP_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def album(tmp_path_factory):
    """The demo's five photos: an astronaut, a photographer, both, a rocket, both."""
    from builder_scripts.demo import demo_album

    return demo_album(tmp_path_factory.mktemp("album"))


@pytest.fixture(scope="session")
def annotator():
    from vist_plus_plus.annotate import Annotator

    return Annotator()


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    """Shared, so that the album's people are found once."""
    return tmp_path_factory.mktemp("work")


@pytest.fixture(scope="session")
def annotated(album, annotator, work):
    from builder_scripts.demo import SENTENCES

    return next(annotator([{"story_id": "demo", "photos": album, "sentences": SENTENCES}], work))


@pytest.fixture
def vistpp(capsys):
    """Run the command in this process: its status, standard output and standard error."""
    from builder_scripts.cli import main

    def run(*arguments):
        capsys.readouterr()
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def python(tmp_path):
    """Run code in a new interpreter in another directory, and give its output."""

    def run(code, without_project=False, **variables):
        hide = (
            "import sys; sys.modules.update(dict.fromkeys(['vist_plus_plus', 'sotter_modeling', 'builder_scripts']))\n"
        )
        done = subprocess.run(
            [sys.executable, "-c", hide * without_project + code],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(ROOT)} | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    return run


@pytest.fixture
def serve():
    """Start a loopback server. `respond(request)` gives (status, body) or (status, body, headers)."""
    servers = []

    def start(respond):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, body, *headers = respond(self)
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | (headers[0] if headers else {})).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_PUT = do_GET

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def endpoint(serve):
    """A chat endpoint that answers `reply(text of the last message, number of images)`."""

    def start(reply):
        def respond(request):
            content = json.loads(request.body)["messages"][-1]["content"]
            text, images = (content, 0) if isinstance(content, str) else (content[-1]["text"], len(content) - 1)
            return 200, {"choices": [{"message": {"content": reply(text, images)}}]}

        return f"{serve(respond)}/v1#scripted"

    return start


@pytest.fixture
def jsonl(tmp_path):
    def write(lines, name="in.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def english():
    return pytest.importorskip("en_core_web_sm", reason="spaCy's English model is not installed")
