"""The 7B shape with random weights, on a GPU: a training step, and generation with and without caching."""

from pathlib import Path
from typing import Any

import torch

from benchmarks.timing import timed
from sotter_modeling import SotterConfig, SotterModel
from vist_plus_plus.errors import VistppError
from vist_plus_plus.recipes import Recipe

BATCH, PHOTOS, PROMPT, STORY, STEPS = 4, 5, 24, 104, 5


def run(data: Path, recipe: Recipe) -> dict[str, Any]:
    if not torch.cuda.is_available():
        raise VistppError("the 7B benchmark needs a GPU of about 48 GB")
    with torch.device("cuda"):
        model = SotterModel(SotterConfig()).bfloat16()
        pixels, tokens = torch.randn(BATCH, 1, PHOTOS, 3, 224, 224), torch.randint(3, 32000, (BATCH, PROMPT + STORY))
    tokens[:, 1] = model.config.media_token_id
    figures = {}
    for name, use_cache in (("cached", True), ("uncached", False)):
        options = {
            "min_new_tokens": STORY,
            "max_new_tokens": STORY,
            "suppress_tokens": [model.config.media_token_id],
            "use_cache": use_cache,
        }
        seconds = min(timed(lambda: model.eval().generate(tokens[:, :PROMPT], pixels, **options))[0] for _ in range(2))  # noqa: B023
        figures[f"{name}_tokens_a_second"] = BATCH * STORY / seconds

    trainable = [parameter for parameter in model.train().parameters() if parameter.requires_grad]
    for parameter in trainable:  # as `vistpp train` has it on one GPU
        parameter.data = parameter.data.float()
    optimizer = torch.optim.AdamW(trainable, 1e-5, fused=True)

    def step() -> None:
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(tokens, pixels, labels=tokens, use_cache=False).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    step()
    torch.cuda.reset_peak_memory_stats()
    seconds = min(timed(step)[0] for _ in range(STEPS))
    return figures | {
        "step_seconds": seconds,
        "training_tokens_a_second": tokens.numel() / seconds,
        "training_gigabytes": torch.cuda.max_memory_allocated() / 2**30,
    }
