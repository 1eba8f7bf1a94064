import json
import re
import socket
import subprocess
import sys
import threading
import time

import pytest
import requests
import torch

from sotter_modeling.telling import Storyteller
from vist_plus_plus.annotate import annotate
from vist_plus_plus.chat import EndpointChat, Question, load_chat
from vist_plus_plus.errors import VistppError
from vist_plus_plus.markup import MarkupError, write
from vist_plus_plus.recipes import FAST_ENCODER, get_recipe
from vist_plus_plus.record import as_record
from vist_plus_plus.textual.prompted import read_reply
from vist_plus_plus.visual.encode import load_encoder
from vist_plus_plus.visual.photos import load_photo

SMALL_SAM = {"segmenter": "facebook/sam-vit-base", "segmenter_size": 224, "detector_size": 320, "precision": "auto"}
VLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
TEXT, SPANS = "Ann met her son.", [[(0, 3), (8, 11), (12, 15)]]


@pytest.mark.parametrize(
    "reply",
    ["[Ann](#4) met [her](#4) [son](#2).", "Sure! Here it is: [ann](#1) met [her](#1) [little son](#2) ."],
)
def test_a_reply_is_carried_over_to_the_storys_own_text(reply):
    assert write(TEXT, read_reply(reply, [TEXT], SPANS)[0]) == "[Ann](#1) met [her](#1) [son](#2)."


@pytest.mark.parametrize(
    "reply", ["[Ann](#1) met her [son](#2).", "[Ann](#1) ate [her](#1) lunch early", "[Ann](#) met", ""]
)
def test_a_reply_beyond_repair_fails(reply):
    with pytest.raises(MarkupError):
        read_reply(reply, [TEXT], SPANS)


def test_the_textual_stage_and_its_failures(endpoint, english, tmp_path):
    asked = []

    def reply(text, images):
        asked.append(text)
        if "yes or no" in text:
            return "No" if re.search(r'does "(the|a) ', text) else "Yes."
        return "I would rather not." if "Bo" in text else "[[female]](#1) gave [her](#1) [son](#2) a kite ."

    recipe, records = (
        get_recipe("paper", llm=endpoint(reply)),
        [{"sentences": ["[female] gave her son a kite ."]}, {"sentences": ["Bo ran."]}],
    )
    good, bad = annotate(records, recipe, work=tmp_path)
    assert good.markup == ["[[female]](#1) gave [her](#1) [son](#2) a kite ."]
    assert not bad.markup and "unusable" in bad.problems[0].message
    before = len(asked)
    list(annotate(records, recipe, work=tmp_path))
    assert len(asked) == 2 * before  # a failure is not kept


def test_matching_by_features_and_by_asking(endpoint, album):
    photos = {"photos": [album[0], album[0]]}
    for settings, people in (
        ({"matcher": "cosine", "encoder": FAST_ENCODER}, 1),
        ({"vlm": endpoint(lambda text, images: "Yes" if images == 1 and "on the left" in text else "?")}, 1),
        ({"vlm": endpoint(lambda *_: "no")}, 2),
    ):
        (record,) = annotate([photos], get_recipe("paper", **SMALL_SAM, **settings))
        assert (len(record.cast), record.problems) == (people, [])
    (record,) = annotate([photos], get_recipe("paper", **SMALL_SAM, vlm=endpoint(lambda *_: "Perhaps")))
    assert "not linked" in record.problems[0].message


def test_open_clip_from_a_checkpoint(album, tmp_path):
    import open_clip

    torch.save(open_clip.create_model("ViT-S-32-alt").state_dict(), tmp_path / "clip.pt")
    first, same, other = load_encoder(f"open_clip:ViT-S-32-alt:{tmp_path / 'clip.pt'}", "float32")(
        [load_photo(album[n]).image for n in (0, 0, 3)]
    )
    assert first @ same == pytest.approx(1, abs=1e-4)
    assert first @ other < 0.99


def test_the_endpoint_client_retries_overlaps_and_gives_up(serve):
    seen, together = [], threading.Barrier(3, timeout=10)

    def respond(request):
        seen.append(text := json.loads(request.body)["messages"][-1]["content"])
        if text == "slow":
            time.sleep(0.5)
        if text in ("broken", "slow") or seen.count(text) == 1:
            return 503, b"busy"
        together.wait()
        return 200, {"choices": [{"message": {"content": text.upper()}}]}

    address = f"{serve(respond)}/v1#model"
    assert list(EndpointChat(address, retries=1).ask(map(Question, "abc"), 1)) == ["A", "B", "C"]
    for text, cause in (("broken", "status 503"), ("slow", "no answer")):
        with pytest.raises(VistppError, match=cause):
            list(EndpointChat(address, timeout=0.1, retries=1).ask([Question(text)], 1))
        assert seen.count(text) == 2


def test_a_users_image_token_stays_text_for_a_local_model(album):
    (reply,) = load_chat(VLM).ask(
        [Question("<image> Is there a rocket? Answer yes or no.", [load_photo(album[3]).image])], 3
    )
    assert reply.lower().startswith("yes")


def test_against_a_real_server(album, english, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "transformers.cli.transformers",
        "serve",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with (tmp_path / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            for _ in range(240):
                assert server.poll() is None, (tmp_path / "log").read_text()
                try:
                    requests.get(f"http://127.0.0.1:{port}/health", timeout=5)
                    break
                except requests.ConnectionError:
                    time.sleep(0.5)
            model = f"http://127.0.0.1:{port}/v1#{VLM}"
            told = Storyteller(model).tell({"photos": album[3:4], "boxes": [[]]})
            (read,) = annotate([{"sentences": ["Ann waved."]}], get_recipe("paper", llm=model))
        finally:
            server.kill()
    assert len(as_record(told.to_dict()).markup) == 1 and told.sentences[0]
    assert read.sentences == ["Ann waved."] and bool(read.markup) != bool(read.problems)
