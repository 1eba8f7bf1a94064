import json
import os
import shutil
import subprocess
import sys

import pytest
import torch
from conftest import ROOT
from safetensors.torch import load_file
from synthetic import ARCHITECTURE, IDS, make_albums, make_training_files

from sotter_modeling.checkpoints import load_checkpoint
from sotter_modeling.processing_album import Album
from sotter_modeling.telling import Storyteller
from vist_plus_plus.record import as_record
from vist_plus_plus.visual.photos import load_photo

LONG_RUN = {"max_steps": 600, "eval_strategy": "no", "lr_scheduler_type": "constant_with_warmup"}


@pytest.fixture(autouse=True)
def one_thread():
    """Rounding depends on the number of threads, and a tiny model's course on the rounding."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synthetic")
    make_training_files(folder)
    return folder


def command(files, out, *flags, **settings):
    pairs = [
        ("--architecture", ARCHITECTURE),
        ("--set", {"bf16": "false", "learning_rate": 1e-3} | settings),
    ]
    return [
        *("train", out, "--dataset", files / "albums.jsonl", "--batch-size", 16, *flags),
        *("--vision-encoder", files / "vision", "--language-model", files / "language"),
        *(word for flag, own in pairs for name, value in own.items() for word in (flag, f"{name}={value}")),
    ]


def albums_of(records):
    return [Album(record, list(map(load_photo, record.photos))) for record in map(as_record, records)]


def losses(out, steps):
    history = json.loads((out / f"checkpoint-{steps}/trainer_state.json").read_text())["log_history"]
    return [entry["loss"] for entry in history if "loss" in entry]


@pytest.mark.parametrize(("flags", "least", "most"), [((), 0.9, 1), (("--no-visual-marks",), 0, 2 / IDS)])
def test_training_teaches_grounding_through_the_marks(vistpp, files, tmp_path, flags, least, most):
    assert vistpp(*command(files, tmp_path / "out", *flags, **LONG_RUN))[:2] == (0, f"{tmp_path / 'out'}\n")
    model, processor = load_checkpoint(tmp_path / "out", "float32")
    unseen = make_albums(tmp_path, 100, 2)
    stories = processor.batch_decode(
        model.generate(**processor.encode_albums(albums_of(unseen)), max_new_tokens=30), skip_special_tokens=True
    )
    right = [
        ours == theirs
        for story, record in zip(stories, unseen, strict=True)
        for ours, theirs in zip(story.split("\n"), record["markup"], strict=True)
    ]
    print(f"right ids: {sum(right) / len(right):.3f}")
    assert least <= sum(right) / len(right) <= most
    assert "last validation loss" in (tmp_path / "out/README.md").read_text()


def test_resuming_is_exact_and_refuses_another_run(vistpp, files, tmp_path):
    whole, resumed = tmp_path / "whole", tmp_path / "resumed"
    vistpp(*command(files, whole, max_steps=6, save_steps=3))
    shutil.copytree(whole, resumed)
    (resumed / "model.safetensors").unlink()
    (resumed / "checkpoint-6/trainer_state.json").unlink()  # as a kill while saving leaves it
    assert vistpp(*command(files, resumed, max_steps=6, save_steps=3))[0] == 0
    torch.testing.assert_close(*(load_file(out / "model.safetensors") for out in (whole, resumed)), atol=0, rtol=0)
    assert "something other than this run" in vistpp(*command(files, whole, "--no-textual-marks", max_steps=6))[2]


def test_two_processes_give_the_loss_of_one(vistpp, files, tmp_path):
    settings = {"max_steps": 5, "logging_steps": 1}
    vistpp(*command(files, tmp_path / "one", **settings))
    launch = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        "--config_file",
        ROOT / "builder_scripts/configs/cpu.yaml",
        "-m",
        "builder_scripts.cli",
    ]
    subprocess.run(
        list(map(str, launch + command(files, tmp_path / "two", **settings))),
        check=True,
        cwd=ROOT,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
    )
    assert (tmp_path / "two/checkpoint-5/rng_state_1.pth").exists()
    assert losses(tmp_path / "two", 5) == pytest.approx(losses(tmp_path / "one", 5), rel=1e-3)


def test_a_trained_folder_works_without_the_project_and_text_stays_text(vistpp, files, tmp_path, python, annotated):
    vistpp(*command(files, tmp_path / "out", "--no-textual-marks", max_steps=1))
    code = f"""from transformers import AutoModel, AutoProcessor
processor, model = (auto.from_pretrained("out", trust_remote_code=True) for auto in (AutoProcessor, AutoModel))
inputs = processor(images={annotated.photos[:2]}, return_tensors="pt")
(story,) = processor.batch_decode(model.generate(**inputs, max_new_tokens=3))
print(list(inputs.pixel_values.shape), "User" in story)"""
    assert python(code, without_project=True) == "[1, 1, 2, 3, 42, 42] False\n"
    model, processor = load_checkpoint(tmp_path / "out")
    (record,) = make_albums(tmp_path, 1, 3)
    batch = processor.encode_examples(albums_of([record | {"markup": ["[He](#1) typed <image>.", "<answer>"]}]))
    assert (batch["input_ids"] == model.config.media_token_id).sum() == 1
    assert (
        processor.tokenizer.decode(batch["labels"][batch["labels"] >= 0])
        == " He typed <image>.\n<answer><|endofchunk|></s>"
    )


def test_the_small_model_retrains_on_a_users_records(vistpp, annotated, jsonl, tmp_path):
    base = ("--language-model", "HuggingFaceTB/SmolLM2-135M-Instruct", "--batch-size", 1, "--set", "max_steps=2")
    assert (
        vistpp("train", tmp_path / "out", "--model", "sotter-small", "--dataset", jsonl([annotated.to_dict()]), *base)[
            0
        ]
        == 0
    )
    told = Storyteller(tmp_path / "out").tell({"photos": annotated.photos[3:4], "boxes": [[]]})
    assert len(told.markup) == 1 and told.sentences[0]
