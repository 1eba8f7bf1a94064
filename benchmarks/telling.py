"""`tell` with its models loaded. This imports nothing else, so that a new process's memory is `tell`'s own."""

from collections.abc import Sequence

from benchmarks.timing import peak_gigabytes, timed
from sotter_modeling.telling import Storyteller
from vist_plus_plus.recipes import Recipe


def seconds_and_gigabytes(albums: Sequence[Sequence[str]], recipe: Recipe) -> tuple[float, float]:
    teller = Storyteller(recipe=recipe)
    teller.tell({"photos": albums[0]})
    return timed(lambda: [teller.tell({"photos": photos}) for photos in albums])[0] / len(albums), peak_gigabytes()
