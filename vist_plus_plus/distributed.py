"""Run the stages on a Ray cluster. Workers only compute: the driver alone keeps results."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from vist_plus_plus.errors import VistppError
from vist_plus_plus.recipes import Recipe
from vist_plus_plus.stages import Stages

_JOBS_A_TASK = {"photos": 16, "albums": 256, "stories": 2}


class RayExecutor:
    """`address` is a cluster's, `auto` for the one running here, or `local` to start one."""

    records_at_once = 8192

    def __init__(self, recipe: Recipe, address: str) -> None:
        try:
            import ray
        except ImportError:
            raise VistppError("--ray needs Ray: install the `ray` extra") from None
        if not ray.is_initialized():
            ray.init(address, **({"include_dashboard": False} if address == "local" else {}))
        self.recipe = recipe

    def run(self, step: str, keys: Sequence[str], jobs: Iterable[Any]) -> Iterator[tuple[str, bytes]]:
        import ray.data

        resources = ray.cluster_resources()
        gpus = int(resources.get("GPU", 0))
        tasks = -(-len(keys) // _JOBS_A_TASK[step])
        rows = [{"key": key, "job": pickle.dumps(job).hex()} for key, job in zip(keys, jobs, strict=True)]
        results = ray.data.from_items(rows, override_num_blocks=tasks).map_batches(
            _Worker,
            fn_constructor_args=(self.recipe, step),
            batch_size=_JOBS_A_TASK[step],
            compute=ray.data.ActorPoolStrategy(size=min(tasks, gpus or int(resources["CPU"]))),
            num_cpus=1,
            num_gpus=min(gpus, 1),
            max_restarts=-1,
            max_task_retries=-1,
        )
        for batch in results.iter_batches(batch_size=None, prefetch_batches=0):
            for key, result, error in zip(batch["key"], batch["result"], batch["error"], strict=True):
                if error:
                    raise VistppError(error)
                yield str(key), str(result).encode()


class _Worker:
    def __init__(self, recipe: Recipe, step: str) -> None:
        self.stages, self.step = Stages(recipe), step

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[str]]:
        keys = list(batch["key"])
        try:
            done = dict(self.stages.run(self.step, keys, (pickle.loads(bytes.fromhex(job)) for job in batch["job"])))
        except VistppError as error:  # as a row, so that the user gets the message without Ray's tracebacks
            return {"key": [""], "result": [""], "error": [str(error)]}
        return {"key": keys, "result": [done[key].decode() for key in keys], "error": [""] * len(keys)}
