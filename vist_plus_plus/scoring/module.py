"""What makes a scoring function an `evaluate` module."""

import json
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import datasets
import evaluate
from pydantic_core import to_jsonable_python

from vist_plus_plus.scoring.base import Score, check_lengths


class ScoringModule:
    """Mixed into an `evaluate.Metric`. A story may be text, a list or a record, so each is stored as JSON."""

    function: ClassVar[Callable[..., Score]]
    inputs: ClassVar[Sequence[str]] = ("predictions",)
    optional: ClassVar[Sequence[str]] = ()

    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features(dict.fromkeys(self.inputs, datasets.Value("large_string")))
        documentation = type(self).function.__doc__ or ""
        return evaluate.MetricInfo(
            description=self.__doc__ or "", citation="", inputs_description=documentation, features=features
        )

    def add_batch(self, **inputs: Any) -> None:
        """Add several stories: one list for each input."""
        given = {name: values for name, values in inputs.items() if values is not None}
        for name, values in given.items():
            if isinstance(values, str):
                raise ValueError(f"`{name}` is a list, with an item for each story")
            check_lengths(given["predictions"], values, name)
        absent = {name: [None] * len(given["predictions"]) for name in self.optional}
        super().add_batch(**{name: list(map(_packed, values)) for name, values in (absent | given).items()})  # type: ignore[misc]

    def add(self, prediction: Any = None, reference: Any = None, **inputs: Any) -> None:
        """Add one story."""
        given = {"predictions": prediction, "references": reference} | inputs
        self.add_batch(**{name: [value] for name, value in given.items() if value is not None})

    def compute(self, **arguments: Any) -> Any:
        """Score the stories given here or added before. `intervals=True` adds 95% bootstrap intervals."""
        if given := {name: values for name in self.inputs if (values := arguments.pop(name, None)) is not None}:
            self.add_batch(**given)
        return super().compute(**arguments)  # type: ignore[misc]

    def _compute(self, intervals: bool = False, **arguments: Any) -> dict[str, Any]:
        for name in self.inputs:
            values = [json.loads(value) for value in arguments[name]]
            arguments[name] = None if name in self.optional and all(value is None for value in values) else values
        score = type(self).function(**arguments)
        return score.to_dict() if intervals else dict(score)


def _packed(story: Any) -> str:
    if isinstance(story, dict):
        story = {name: value for name, value in story.items() if name != "images"}
    return json.dumps(story, default=to_jsonable_python)
