"""Fine-tune a storyteller on a VIST++ dataset."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from transformers import Trainer, set_seed

from sotter_modeling.assembly import OTTER, assemble
from sotter_modeling.checkpoints import SMALL, load_checkpoint
from sotter_modeling.export import save_model
from sotter_modeling.modeling_sotter import SotterModel
from sotter_modeling.processing_album import Album
from sotter_modeling.processing_sotter_small import caption_album, load_captioner
from sotter_modeling.runs import run_training, training_arguments, training_summary
from sotter_modeling.small.lessons import album_lesson
from sotter_modeling.small.loading import load_small
from sotter_modeling.small.training import BASE_MODEL, train_writer
from vist_plus_plus.errors import VistppError
from vist_plus_plus.progress import progress
from vist_plus_plus.rows import Rows, open_splits

logger = logging.getLogger(__name__)
BATCH_SIZE = 32
# The paper's (3.2). It gives no number of epochs, and the weight decay and clipping are upstream Otter's.
PAPER_SETTINGS: dict[str, Any] = {
    "learning_rate": 1e-5,
    "warmup_steps": 0.05,
    "weight_decay": 0.1,
    "max_grad_norm": 1.0,
    "num_train_epochs": 3,
}
_STORIES_A_DEVICE = 4


def train(
    out: str | Path,
    dataset: str | Path | None = None,
    images: str | Path | None = None,
    model: str | Path = OTTER,
    vision_encoder: str | Path | None = None,
    language_model: str | Path | None = None,
    visual_marks: bool = True,
    textual_marks: bool = True,
    batch_size: int | None = None,
    architecture: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Trainer:
    """Train in `out`, going on from its last checkpoint, and leave there a model ready for `AutoModel`.

    `model` is an Otter checkpoint, one of ours, or `sotter-small`; `vision_encoder` and `language_model` assemble a new
    one instead, with `architecture` for `SotterConfig`. `batch_size` is over all devices. `settings` are
    `TrainingArguments`.
    """
    out = Path(out)
    splits = open_splits(dataset, images)
    if "train" not in splits and len(splits) > 1 or set(splits) <= {"test", "validation"}:
        raise VistppError(f"the dataset has no `train` split, only {', '.join(splits)}")
    stories = _Stories(splits.get("train") or next(iter(splits.values())))
    validation = _Stories(splits["validation"]) if "validation" in splits else None
    about = {"ids": [stories.rows[index].story_id for index in stories.usable], "marks": [visual_marks, textual_marks]}
    if model == SMALL:
        if not (visual_marks and textual_marks) or vision_encoder:
            raise VistppError("the marks can be switched off, and a vision encoder chosen, for `sotter` only")
        return _train_small(out, stories, validation, str(language_model or BASE_MODEL), batch_size, settings)

    arguments = training_arguments(
        out, PAPER_SETTINGS | settings, batch_size or BATCH_SIZE, _STORIES_A_DEVICE, validation is not None
    )
    set_seed(arguments.seed)
    sotter, processor = _starting_point(model, vision_encoder, language_model, architecture or {})
    processor.visual_marks, processor.textual_marks = visual_marks, textual_marks
    if arguments.bf16 and arguments.device.type == "cuda" and not (arguments.deepspeed or arguments.world_size > 1):
        for parameter in (parameter for parameter in sotter.parameters() if not parameter.requires_grad):
            parameter.data = parameter.data.bfloat16()  # what is frozen needs no master copy
    trainer = _SotterTrainer(
        sotter, arguments, processor.encode_examples, train_dataset=stories, eval_dataset=validation
    )
    run_training(
        trainer,
        about | {"model": list(map(str, (model, vision_encoder, language_model))), "architecture": architecture},
    )
    summary, weights = training_summary(trainer), trainer.accelerator.get_state_dict(trainer.model_wrapped)
    if trainer.is_world_process_zero():
        save_model(trainer.accelerator.unwrap_model(sotter), processor, out, summary, state_dict=weights)
    return trainer


class _Stories(torch.utils.data.Dataset[Album]):
    """The rows that have a story and all their photos."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.usable = [
            index
            for index, record in enumerate(rows)
            if record.photos and (record.markup or record.is_aligned) and rows.has_photos(index)
        ]
        if not self.usable:
            raise VistppError("no story has both markup and all its photos: annotate first, or give --images")
        if len(self.usable) < len(rows):
            logger.warning(
                "%d of %d stories are left out: they lack markup or a photo", len(rows) - len(self.usable), len(rows)
            )

    def __len__(self) -> int:
        return len(self.usable)

    def __getitem__(self, index: int) -> Album:
        record, photos = self.rows[self.usable[index]], self.rows.photos(self.usable[index], 512)
        if None in photos:
            raise VistppError(f"{record.photos[photos.index(None)]} cannot be read: build the dataset again")
        return Album(record, list(filter(None, photos)))


class _SotterTrainer(Trainer):
    def get_decay_parameter_names(self, model: torch.nn.Module) -> list[str]:
        """As upstream: only the matrices of the gated blocks decay."""
        return [
            name
            for name, parameter in model.named_parameters()
            if "gated_cross_attn_layer" in name and parameter.dim() > 1
        ]


def _starting_point(
    model: str | Path, vision: str | Path | None, language: str | Path | None, architecture: Mapping[str, Any]
) -> tuple[Any, Any]:
    if vision and language:
        return assemble(vision, language, **architecture)
    if vision or language:
        raise VistppError("to assemble a model, name both a vision encoder and a language model")
    loaded = load_checkpoint(model, "float32")
    if loaded is None or not isinstance(loaded[0], SotterModel):
        raise VistppError(
            f"{model} is not an Otter or `sotter` checkpoint; to retrain the small model, give --model {SMALL}"
        )
    loaded[0].freeze()
    return loaded


def _train_small(
    out: Path,
    stories: _Stories,
    validation: _Stories | None,
    base: str,
    batch_size: int | None,
    settings: Mapping[str, Any],
) -> Trainer:
    captioner, captions = load_captioner(), {}
    lessons: list[list[Any]] = [[], []]
    for own, albums in zip(lessons, (stories, validation or ()), strict=True):
        for album in (albums[index] for index in progress(range(len(albums)), "captions")):
            if (key := tuple(album.record.photos)) not in captions:
                captions[key] = caption_album(captioner, album)
            own.append(album_lesson(album.record, captions[key], [photo.size for photo in album.photos]))
    trainer = train_writer(lessons[0], lessons[1], out, out / "adapter", base, batch_size, **settings)
    summary = training_summary(trainer)
    if trainer.is_world_process_zero():
        save_model(*load_small(out / "adapter"), out, summary)
    return trainer
