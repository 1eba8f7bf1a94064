"""What every training run shares: its arguments, resuming, and the summary for its card."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from transformers import Trainer, TrainingArguments

from vist_plus_plus.errors import VistppError
from vist_plus_plus.runtime import best_device, has_fast_bfloat16
from vist_plus_plus.store import key_of

_SHAPING = (
    "learning_rate",
    "per_device_train_batch_size",
    "gradient_accumulation_steps",
    "num_train_epochs",
    "max_steps",
    "warmup_steps",
    "weight_decay",
    "seed",
)


def training_arguments(
    out: Path, settings: Mapping[str, Any], batch_size: int, most_a_device: int, validates: bool
) -> TrainingArguments:
    """Gradients are accumulated so that a step takes `batch_size` stories, however many devices there are."""
    defaults = {
        "use_cpu": best_device().type == "cpu",
        "bf16": has_fast_bfloat16(best_device()),
        "eval_strategy": "steps" if validates else "no",
        "eval_steps": 0.1,
        "prediction_loss_only": True,
        "label_names": ["labels"],
        "logging_steps": 10,
        "save_steps": 200,
        "save_total_limit": 2,
        "remove_unused_columns": False,
        "ddp_find_unused_parameters": False,
        "dataloader_num_workers": 0 if best_device().type == "cpu" else 4,
    }
    try:
        arguments = TrainingArguments(str(out), **defaults | dict(settings))
    except (TypeError, ValueError) as error:
        raise VistppError(f"training setting: {error}") from None
    devices = arguments.world_size * max(1, arguments.n_gpu)
    most = settings.get("per_device_train_batch_size", most_a_device)
    fitting = [size for size in range(1, most + 1) if batch_size % (size * devices) == 0]
    if not fitting:
        raise VistppError(f"a batch of {batch_size} cannot be shared evenly by {devices} devices: change --batch-size")
    arguments.per_device_train_batch_size = arguments.per_device_eval_batch_size = fitting[-1]
    arguments.gradient_accumulation_steps = batch_size // (fitting[-1] * devices)
    return arguments


def run_training(trainer: Trainer, about: Any) -> None:
    """Train, from the last whole checkpoint if the folder holds this same run. `about` names the data and the model."""
    out = Path(str(trainer.args.output_dir))
    marker, run = out / "run.json", {"run": key_of(about, [getattr(trainer.args, name) for name in _SHAPING])}
    with trainer.args.main_process_first():
        if (
            marker.exists()
            and json.loads(marker.read_text("utf-8")) != run
            or not marker.exists()
            and any(out.iterdir())
        ):
            raise VistppError(
                f"{out} holds something other than this run, with its data and settings: name another folder"
            )
        if not marker.exists():
            marker.write_text(json.dumps(run), "utf-8")
    # The trainer's state is written last, so a checkpoint that a kill cut short has none.
    whole = [
        state.parent
        for state in out.glob("checkpoint-*/trainer_state.json")
        if state.read_bytes().rstrip().endswith(b"\n}")
    ]
    last = max(whole, key=lambda folder: int(folder.name.rpartition("-")[2]), default=None)
    trainer.train(resume_from_checkpoint=str(last) if last else None)


def training_summary(trainer: Trainer) -> dict[str, Any]:
    arguments, history = trainer.args, trainer.state.log_history
    last = {name: round(entry[name], 4) for entry in history for name in ("loss", "eval_loss") if name in entry}
    return {
        "stories": len(trainer.train_dataset),
        "steps": trainer.state.global_step,
        "batch size": arguments.train_batch_size * arguments.gradient_accumulation_steps * arguments.world_size,
        "learning rate": arguments.learning_rate,
        "last training loss": last.get("loss", "not logged"),
        "last validation loss": last.get("eval_loss", "no validation split"),
    }
