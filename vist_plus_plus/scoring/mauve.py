"""MAUVE (Pillutla et al., 2021), through the authors' package."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from importlib import import_module
from typing import Any

import numpy as np

from vist_plus_plus.errors import VistppError
from vist_plus_plus.progress import progress
from vist_plus_plus.scoring.base import RESAMPLES, Score
from vist_plus_plus.scoring.stories import FORM, each, tokens_of

MODEL = "openai-community/gpt2-large"
_FEWEST_STORIES = 10
_BATCH = 16


def mauve(predictions: Sequence[Any], references: Sequence[Any], model: str = MODEL) -> Score:
    """`mauve`, 0 to 1. The two lists are samples of two distributions: they are not paired."""
    try:
        library = import_module("mauve.compute_mauve")
    except ImportError:
        raise VistppError("MAUVE needs mauve-text: install the `score` extra") from None
    if min(len(predictions), len(references)) < _FEWEST_STORIES:
        raise VistppError(f"MAUVE needs at least {_FEWEST_STORIES} stories on each side, and is meant for thousands")
    ours, theirs = (
        _features(tuple(map(" ".join, each(stories, tokens_of))), model) for stories in (predictions, references)
    )
    return _MauveScore(
        library, library.compute_mauve(p_features=theirs, q_features=ours), len(ours), len(theirs), model
    )


class _MauveScore(Score):
    """MAUVE is no sum over stories, so its bootstrap redraws the two histograms over fixed clusters."""

    def __init__(self, library: Any, result: Any, ours: int, theirs: int, model: str) -> None:
        self.library, self.samples = library, ((theirs, result.p_hist), (ours, result.q_hist))
        settings = {"model": model, "buckets": result.num_buckets, "form": FORM}
        super().__init__("mauve", np.ones((ours, 1)), lambda _: {"mauve": result.mauve}, settings)

    @cached_property
    def resampled(self) -> Mapping[str, np.ndarray]:
        rng, values = np.random.default_rng(0), []
        for _ in range(RESAMPLES):
            drawn = (rng.multinomial(count, shares / shares.sum()) / count for count, shares in self.samples)
            x, y = self.library.get_divergence_curve_for_multinomials(*drawn, np.linspace(1e-6, 1 - 1e-6, 25), 5).T
            values.append(abs(np.trapezoid(y, x)))
        # Redrawing adds divergence of its own, so only the spread is kept.
        return {"mauve": (values - np.mean(values) + self["mauve"]).clip(0, 1)}


@lru_cache(2)  # the references come again with each system
def _features(texts: tuple[str, ...], name: str) -> np.ndarray:
    """The last token's final state, for each text."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    from vist_plus_plus.runtime import loading, place

    with loading(name):
        tokenizer, model = (
            AutoTokenizer.from_pretrained(name, padding_side="right"),
            place(AutoModel.from_pretrained(name)),
        )
    tokenizer.pad_token = tokenizer.eos_token
    order, features = (
        np.argsort([len(text) for text in texts], kind="stable"),
        np.zeros((len(texts), model.config.hidden_size), np.float32),
    )
    for some in progress(np.array_split(order, -(-len(texts) // _BATCH)), "MAUVE", leave=False):
        batch = tokenizer(
            [texts[index] or "." for index in some], padding=True, truncation=True, return_tensors="pt"
        ).to(model.device)
        with torch.inference_mode():
            states = model(**batch, use_cache=False).last_hidden_state
        features[some] = states[range(len(some)), batch["attention_mask"].sum(1) - 1].float().cpu().numpy()
    return features
