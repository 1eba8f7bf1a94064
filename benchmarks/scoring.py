"""BLEU, CIDEr and ROUGE-Lsum for 5,055 stories, against pycocoevalcap and rouge-score on the same tokens."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from rouge_score.rouge_scorer import RougeScorer

from benchmarks.timing import timed
from vist_plus_plus import scoring
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.scoring.stories import tokens_of
from vist_plus_plus.sources import read_source
from vist_plus_plus.systems import keys_of, read_system


def run(data: Path, recipe: Recipe) -> dict[str, Any]:
    def lines(story: Any) -> str:
        return re.sub(r"(?<=[.!?]) ", "\n", " ".join(tokens_of(story)))

    by_sequence: dict[Any, list[str]] = {}
    for record in read_source(data / "vist/test_stories.json"):
        by_sequence.setdefault(keys_of(record)["sequence"], []).append(lines(record))
    entries = read_system(data / "systems/llava_1_6.jsonl")
    predictions, references = (
        [lines(entry.story) for entry in entries],
        [by_sequence[entry.keys["sequence"]] for entry in entries],
    )
    hypotheses, truths, rouge = (
        {i: [story] for i, story in enumerate(predictions)},
        dict(enumerate(references)),
        RougeScorer(["rougeLsum"]),
    )
    packages = {
        "bleu": lambda: Bleu(4).compute_score(truths, hypotheses, verbose=0)[0][3],
        "cider": lambda: Cider().compute_score(truths, hypotheses)[0],
        "rouge_lsum": lambda: np.mean(
            [score["rougeLsum"].fmeasure for score in map(rouge.score_multi, references, predictions)]
        ),
    }
    figures: dict[str, Any] = {}
    totals = np.zeros(2)
    for name, package in packages.items():
        ours, score = timed(lambda: getattr(scoring, name)(predictions, references, normalize=False))  # noqa: B023
        theirs, value = timed(package)
        figures |= {f"{name}_ratio": theirs / ours, f"{name}_difference": f"{abs(score[name] - value):.1e}"}
        totals += ours, theirs
    importing, _ = timed(lambda: subprocess.run([sys.executable, "-c", "import vist_plus_plus.scoring"], check=True))
    return figures | {
        "seconds": totals[0],
        "packages_seconds": totals[1],
        "ratio": totals[1] / totals[0],
        "import_seconds": importing,
    }
