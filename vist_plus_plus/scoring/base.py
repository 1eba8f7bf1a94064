"""What every metric gives: its values, a signature of its settings, and what a bootstrap needs."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from vist_plus_plus import __version__
from vist_plus_plus.errors import VistppError

RESAMPLES = 1000


class Score(Mapping[str, Any]):
    """A corpus score made from one row of sums a story. It reads like a dict: `score["f1"]`, `score["signature"]`.

    `aggregate` turns the columns' totals into named values, for one corpus or for many resamples at once.
    """

    def __init__(
        self,
        name: str,
        rows: ArrayLike,
        aggregate: Callable[..., Mapping[str, Any]],
        settings: Mapping[str, Any],
        **notes: Any,
    ) -> None:
        self.rows, self.aggregate = np.asarray(rows, float), aggregate
        self.units = list(range(len(self.rows)))  # which of a corpus's stories the rows are
        if not len(self.rows):
            raise VistppError(f"{name}: there are no stories to score")
        self.signature = "|".join(
            [name, *(f"{key}:{value}" for key, value in settings.items()), f"version:{__version__}"]
        )
        values = {key: float(value) for key, value in aggregate(*self.rows.sum(0)).items()}
        self._fields = values | {"stories": len(self.rows), "signature": self.signature} | notes

    def __getitem__(self, key: str) -> Any:
        return self._fields[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return f"Score({self._fields})"

    @cached_property
    def resampled(self) -> Mapping[str, np.ndarray]:
        """The values over resamples of the stories. The seed is fixed, so equally long corpora are resampled alike."""
        rng, count = np.random.default_rng(0), len(self.rows)
        totals = [np.bincount(rng.integers(count, size=count), minlength=count) @ self.rows for _ in range(RESAMPLES)]
        return self.aggregate(*np.transpose(totals))

    def on(self, units: Sequence[int]) -> Self:
        """Note that only these stories of a larger corpus were scored."""
        self.units = list(units)
        return self

    def interval(self, key: str) -> tuple[float, float]:
        """The 95% bootstrap interval of one value."""
        low, high = np.percentile(self.resampled[key], [2.5, 97.5])
        return float(low), float(high)

    def to_dict(self) -> dict[str, Any]:
        return self._fields | {"intervals": {key: list(self.interval(key)) for key in self.resampled}}


def paired_test(first: Score, second: Score, key: str) -> float:
    """The two-sided paired bootstrap p-value for two systems' scores on the same stories, in the same order."""
    if first.units != second.units:
        raise VistppError("a paired test needs both systems' scores on the same stories")
    differences = first.resampled[key] - second.resampled[key]
    as_extreme = np.abs(differences - differences.mean()) >= abs(first[key] - second[key]) - 1e-12
    return float((as_extreme.sum() + 1) / (len(differences) + 1))


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> np.ndarray:
    """0 where the denominator is."""
    denominator = np.asarray(denominator, float)
    return np.where(denominator == 0, 0, numerator / np.where(denominator == 0, 1, denominator))


def precision_and_recall(right_given: Any, given: Any, right_wanted: Any, wanted: Any) -> dict[str, np.ndarray]:
    precision, recall = ratio(right_given, given), ratio(right_wanted, wanted)
    return {"precision": precision, "recall": recall, "f1": ratio(2 * precision * recall, precision + recall)}


def check_lengths(predictions: Sized, others: Sized, what: str = "references") -> None:
    if len(predictions) != len(others):
        raise VistppError(f"{len(predictions)} predictions but {len(others)} {what}: give one for each")
