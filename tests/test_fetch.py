import io
import time
from collections import defaultdict
from pathlib import Path

from PIL import Image

from vist_plus_plus.fetch import fetch


def drawing(format):
    buffer = io.BytesIO()
    Image.new("RGB", (500, 374), "white").save(buffer, format)
    return buffer.getvalue()


def test_a_misbehaving_server(serve, jsonl, album, tmp_path):
    photo, times = Path(album[0]).read_bytes(), defaultdict(list)

    def respond(request):
        name = request.path.strip("/").removesuffix(".jpg")
        times[name].append(time.monotonic())
        is_first = len(times[name]) == 1
        return {
            "busy": (429, b"", {"Retry-After": "1"}) if is_first else (200, photo),
            "cut": (200, photo[:999] if is_first else photo, {"Content-Length": len(photo)}),
            "gone": (404, b""),
            "down": (500, b""),
            "page": (200, b"<html>Sorry</html>"),
            "short": (200, photo[:5000]),
            "moved": (302, b"", {"Location": "/photo_unavailable.jpg"}),
            "drawn": (200, drawing("PNG")),
            **dict.fromkeys(("same1", "same2", "same3"), (200, drawing("JPEG"))),
        }.get(name, (200, photo))

    address, good = serve(respond), ["busy", "cut", "fine"]
    bad = ["gone", "down", "page", "short", "moved", "drawn", "same1", "same2", "same3"]
    source = jsonl([{"photo_ids": [name], "photo_urls": [f"{address}/{name}.jpg"]} for name in good + bad])
    result = fetch(source, tmp_path / "images", retries=1)
    assert {path.name: path.read_bytes() for path in (tmp_path / "images").iterdir()} == {
        f"{n}.jpg": photo for n in good
    }
    assert set(result.failed) == {f"{address}/{name}.jpg" for name in bad}
    assert times["busy"][1] - times["busy"][0] >= 1
    assert (len(times["down"]), len(times["gone"])) == (2, 1)
    again = fetch(source, tmp_path / "images", retries=0)
    assert (again.downloaded, again.present, len(times["fine"])) == (0, 3, 1)


def test_nothing_is_written_outside_the_folder(vistpp, serve, jsonl, album, tmp_path):
    address = serve(lambda request: (200, Path(album[0]).read_bytes()))
    source = jsonl([{"photos": ["../out.jpg", "in.jpg"], "photo_urls": [f"{address}/a.jpg"] * 2}])
    status, out, _ = vistpp("fetch", source, "--images", tmp_path / "images")
    assert status == 0 and "lies outside" in out
    assert [path.name for path in tmp_path.rglob("*.jpg")] == ["in.jpg"]
