"""Photos in, a record with a grounded story out, from any storyteller."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from transformers import BatchFeature

from sotter_modeling.checkpoints import SMALL, load_checkpoint
from sotter_modeling.modeling_sotter_small import SotterSmallModel
from sotter_modeling.processing_album import Album, Names, open_album
from sotter_modeling.processing_sotter_small import CAPTIONER
from sotter_modeling.replies import record_of_reply
from sotter_modeling.small.loading import SHIPPED_WRITER
from sotter_modeling.small.script import Variety
from vist_plus_plus.annotate import Annotator
from vist_plus_plus.chat import Chat, Question, load_chat
from vist_plus_plus.errors import VistppError
from vist_plus_plus.fingerprints import model_fingerprint, visual_fingerprint
from vist_plus_plus.instruction import story_request
from vist_plus_plus.markup import parse
from vist_plus_plus.parts import cut_into_parts
from vist_plus_plus.recipes import Recipe, get_recipe
from vist_plus_plus.record import Record, RecordLike, as_record
from vist_plus_plus.runtime import decoder_precision, place_decoder
from vist_plus_plus.stages import Stages
from vist_plus_plus.store import Store, key_of

_TOKENS_A_PHOTO = 60
_SAMPLING = {"do_sample": True, "temperature": Variety.temperature, "min_p": Variety.least_share}


def tell(photos: Sequence[str | Path], names: Names | None = None, model: str | Path = SMALL, **options: Any) -> Record:
    """A story for one album. `options` are those of `Storyteller.tell`."""
    return Storyteller(model).tell({"photos": list(photos)}, names, **options)


class Storyteller:
    """Keeps its models loaded. `model` is one of ours, or any chat vision-language model, local or at an endpoint.

    Without `marks`, a chat model gets the plain photos: the paper's GPT-4V row.
    """

    def __init__(self, model: str | Path = SMALL, recipe: str | Recipe = "fast", marks: bool = True) -> None:
        self.name, self.recipe, self.marks = str(model), get_recipe(recipe), marks
        self._stages = Stages(self.recipe)
        self._annotator = Annotator(self.recipe, self._stages)

    @cached_property
    def _ours(self) -> tuple[Any, Any] | None:
        loaded = load_checkpoint(self.name, decoder_precision(self.recipe.precision))
        return loaded and (place_decoder(loaded[0], self.recipe.precision), loaded[1])

    @cached_property
    def _chat(self) -> Chat:
        return load_chat(self.name)

    def tell(
        self,
        record: RecordLike,
        names: Names | None = None,
        seed: int | None = None,
        best_of: int = 1,
        may_lack: bool = False,
        **options: Any,
    ) -> Record:
        """`record` with a new story, and with its cast if it brings none. `options` go to `generate`.

        With `seed` we sample. With `best_of`, `sotter-small` keeps the sample that stays closest to the captions.
        With `may_lack`, the album need not have everyone in `names`.
        """
        album = open_album(as_record(record), self._stages.cast_finder, names=names, may_lack=may_lack)
        if self._ours is None:
            if seed is not None or best_of > 1 or options:
                raise VistppError("chat models are asked greedily: seeds, samples and beams are for our own models")
            return record_of_reply(album.record, self._ask(album), self._annotator, self.marks)
        model, processor = self._ours
        if best_of > 1 and not isinstance(model, SotterSmallModel):
            raise VistppError(f"only {SMALL} can choose among samples")
        inputs = BatchFeature(processor.encode_albums([album])).to(model.device)
        samples = seed is not None or best_of > 1
        with torch.random.fork_rng(enabled=samples):
            if samples:
                torch.manual_seed((seed or 0) % 2**63)
                options = _SAMPLING | {"num_return_sequences": best_of} | options
            stories = processor.batch_decode(model.generate(**inputs, **options), skip_special_tokens=True)
        if isinstance(model, SotterSmallModel):
            story = max(stories, key=inputs["scripts"][0].faithfulness)
            return album.record.with_story(*cut_into_parts(*parse(story), len(album.photos)))
        return record_of_reply(album.record, stories[0], self._annotator)

    def tell_all(
        self, records: Iterable[RecordLike], work: str | Path | None = None, **options: Any
    ) -> Iterator[Record]:
        """A story for each record, in order. Those finished are kept, and found again, in the folder `work`."""
        with closing(Store(Path(work, "stories.sqlite") if work else None)) as store:
            used: Any = (SHIPPED_WRITER, CAPTIONER) if self.name == SMALL else (self.name,)
            models = work and ([model_fingerprint(one, store) for one in used], visual_fingerprint(self.recipe, store))
            settings = key_of(models, self.recipe.model_dump(), self.marks, options)
            for record in (as_record(record).without_story() for record in records):
                # Records of one album differ in their ids alone, and share a story.
                album = record.model_dump(mode="json", include={"photos", "boxes", "characters"})
                key = key_of(settings, album, list(map(store.file_digest, record.photos)))
                if key not in store:
                    store[key] = self.tell(record, **options).model_dump_json().encode()
                told = Record.model_validate_json(store[key])
                yield record.model_copy(
                    update={name: getattr(told, name) for name in ("sentences", "markup", "characters", "problems")}
                )

    def _ask(self, album: Album) -> str:
        images = album.marked() if self.marks else [photo.image for photo in album.photos]
        question = Question(story_request(album.record, self.marks), images)
        return next(self._chat.ask([question], _TOKENS_A_PHOTO * len(images)))
