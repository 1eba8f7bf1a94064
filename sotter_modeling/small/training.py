"""Fine-tune the writer: a LoRA adapter on a small language model."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, DataCollatorForSeq2Seq, Trainer, set_seed

from sotter_modeling.processing_sotter import IGNORED_LABEL
from sotter_modeling.runs import run_training, training_arguments
from sotter_modeling.small.lessons import tokenize
from sotter_modeling.small.loading import VOCABULARY_FILE
from sotter_modeling.small.notation import Lesson, Notation
from sotter_modeling.small.vocabulary import collect_vocabulary
from vist_plus_plus.runtime import loading

BASE_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
BATCH_SIZE = 4
SETTINGS: dict[str, Any] = {
    "learning_rate": 8e-4,
    "num_train_epochs": 1,
    "warmup_steps": 0.03,
    "train_sampling_strategy": "group_by_length",
}
_ADAPTED = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


class _StoryTrainer(Trainer):
    """Computes logits for the story's tokens alone: the vocabulary is wide, and half of each example is prompt."""

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        labels = inputs["labels"][:, 1:]
        wanted = (labels != IGNORED_LABEL).any(0).nonzero()[:, 0]
        logits = model(input_ids=inputs["input_ids"], logits_to_keep=wanted, use_cache=False).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1).float(), labels[:, wanted].flatten())
        return (loss, {"logits": logits}) if return_outputs else loss


def train_writer(
    lessons: Sequence[Lesson],
    validation: Sequence[Lesson],
    work: Path,
    out: Path,
    base: str = BASE_MODEL,
    batch_size: int | None = None,
    **settings: Any,
) -> Trainer:
    """Train with checkpoints in `work`, and write the adapter and its vocabulary to `out`."""
    arguments = training_arguments(work, SETTINGS | settings, batch_size or BATCH_SIZE, BATCH_SIZE, bool(validation))
    set_seed(arguments.seed)
    with loading(base):
        tokenizer = AutoTokenizer.from_pretrained(base)
        model = AutoModelForCausalLM.from_pretrained(
            base, dtype=torch.bfloat16 if arguments.bf16 else torch.float32, attn_implementation="eager"
        )
    depth, notation = model.config.num_hidden_layers, Notation(tokenizer)
    layers = list(range(depth // 4, depth))  # the lowest quarter is left alone, which spares its backward pass
    adapted = get_peft_model(
        model,
        LoraConfig(r=24, lora_alpha=24, target_modules=_ADAPTED, layers_to_transform=layers, task_type="CAUSAL_LM"),
    )
    examples, held_out = (
        [example for lesson in split if (example := tokenize(lesson, notation))] for split in (lessons, validation)
    )
    trainer = _StoryTrainer(
        adapted, arguments, DataCollatorForSeq2Seq(tokenizer), train_dataset=examples, eval_dataset=held_out or None
    )
    trainer.model_accepts_loss_kwargs = False
    run_training(trainer, [base, [lesson.markup for lesson in lessons]])
    if trainer.is_world_process_zero():
        adapted.to(torch.bfloat16).save_pretrained(str(out))
        (out / VOCABULARY_FILE).write_text(json.dumps(collect_vocabulary(lessons), indent=0), "utf-8")
    return trainer
