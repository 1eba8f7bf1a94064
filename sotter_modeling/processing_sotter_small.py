"""Photos to `sotter-small`'s inputs: the cast, a caption a photo, and the script that constrains the writer."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from sotter_modeling.processing_album import Album, AlbumProcessor
from sotter_modeling.small.chapters import Chapter, chapters_of
from sotter_modeling.small.lexicon import Lexicon
from sotter_modeling.small.notation import END_OF_PROMPT, Notation
from sotter_modeling.small.script import Script
from vist_plus_plus.chat import Chat, Question
from vist_plus_plus.local_chat import LocalChat

CAPTIONER = "HuggingFaceTB/SmolVLM-256M-Instruct"
CAPTION_REQUEST = "Give a brief description of the image."
_CAPTION_TOKENS = 26


def load_captioner(name: str = CAPTIONER) -> Chat:
    """A reply that opens "The image depicts" or "In the foreground" goes on for paragraphs before it says much."""
    openings = ("The", "This", "In", "Image", "**", "#", "###")
    return LocalChat(name, never_first=openings, one_sentence=True, quick_vision=True)


def caption_album(captioner: Chat, album: Album) -> list[str]:
    """Of the plain photos: a captioner would describe the marks."""
    return list(captioner.ask((Question(CAPTION_REQUEST, [photo.image]) for photo in album.photos), _CAPTION_TOKENS))


class SotterSmallProcessor(AlbumProcessor):
    def __init__(
        self,
        tokenizer: Any,
        vocabulary: dict[str, Any] | None = None,
        captioner: str = CAPTIONER,
        recipe: dict[str, Any] | None = None,
        linker: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self.vocabulary, self.captioner, self.recipe, self.linker = vocabulary, captioner, recipe, linker
        super().__init__(tokenizer, **options)

    @cached_property
    def _chat(self) -> Chat:
        return load_captioner(self.captioner)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(Notation(self.tokenizer), self.vocabulary or {})

    def chapters(self, album: Album) -> list[Chapter]:
        return chapters_of(album.record, caption_album(self._chat, album), [photo.size for photo in album.photos])

    def encode_albums(self, albums: Sequence[Album]) -> dict[str, Any]:
        scripts = [
            Script(
                self.chapters(album), max((character.id for character in album.record.cast), default=0), self._lexicon
            )
            for album in albums
        ]
        return self.pad_prompts([script.grammars[0].prompt for script in scripts]) | {"scripts": scripts}

    def end_of_prompt(self) -> list[int]:
        return Notation(self.tokenizer).encode(END_OF_PROMPT)
