"""The three costly steps, as generators that know nothing of who runs them or where results are kept."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Protocol

from pydantic import TypeAdapter

from vist_plus_plus.chat import load_chat
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.textual.reading import Reader, Reading, Story
from vist_plus_plus.visual.cast import CastFinder, PhotoJob
from vist_plus_plus.visual.figures import Chains, Findings

RESULTS: dict[str, TypeAdapter[Any]] = {
    "photos": TypeAdapter(Findings),
    "albums": TypeAdapter(Chains),
    "stories": TypeAdapter(list[Reading]),
}


class Executor(Protocol):
    """Runs a step over keyed jobs, and gives each key with its result as JSON, in any order."""

    records_at_once: int

    def run(self, step: str, keys: Sequence[str], jobs: Iterable[Any]) -> Iterator[tuple[str, bytes]]: ...


class Stages:
    """The executor that runs in this process."""

    records_at_once = 0  # as few as can be, so that results come early

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.cast_finder = recipe, CastFinder(recipe)

    @cached_property
    def reader(self) -> Reader:
        if self.recipe.textual == "llm":
            from vist_plus_plus.textual.prompted import PromptedReader

            return PromptedReader(load_chat(self.recipe.llm), self.recipe.spacy)
        from vist_plus_plus.textual.resolver import Resolver

        return Resolver(self.recipe.resolver, self.recipe.precision)

    def run(self, step: str, keys: Sequence[str], jobs: Iterable[Any]) -> Iterator[tuple[str, bytes]]:
        return zip(keys, map(RESULTS[step].dump_json, getattr(self, step)(jobs)), strict=True)

    def photos(self, jobs: Iterable[PhotoJob]) -> Iterator[Findings]:
        return self.cast_finder.find(jobs)

    def albums(self, jobs: Iterable[Sequence[Findings]]) -> Iterator[Chains]:
        return map(self.cast_finder.link, jobs)

    def stories(self, jobs: Iterable[Sequence[Story]]) -> Iterator[list[Reading]]:
        return (self.reader(shard) for shard in jobs)
