"""Photos to `sotter`'s inputs: the marked album as frames behind one `<image>`, and Otter's prompt."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.nn.utils.rnn import pad_sequence
from transformers.image_utils import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from sotter_modeling.processing_album import Album, AlbumProcessor
from vist_plus_plus.instruction import names_of
from vist_plus_plus.record import Record

END_OF_CHUNK, IMAGE, ANSWER, PAD = SPECIAL_TOKENS = ("<|endofchunk|>", "<image>", "<answer>", "<PAD>")
INSTRUCTION = "Tell the story of these {count} photos, a line a photo."
IGNORED_LABEL = -100


class SotterProcessor(AlbumProcessor):
    """`visual_marks` and `textual_marks` are the switches of the paper's Table 5."""

    def __init__(
        self,
        tokenizer: Any,
        image_size: int = 224,
        image_mean: Sequence[float] = tuple(OPENAI_CLIP_MEAN),
        image_std: Sequence[float] = tuple(OPENAI_CLIP_STD),
        visual_marks: bool = True,
        textual_marks: bool = True,
        recipe: dict[str, Any] | None = None,
        linker: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self.image_size, self.image_mean, self.image_std = image_size, list(image_mean), list(image_std)
        self.visual_marks, self.textual_marks, self.recipe, self.linker = visual_marks, textual_marks, recipe, linker
        super().__init__(tokenizer, **options)

    def encode_albums(self, albums: Sequence[Album]) -> dict[str, Any]:
        return self.pad_prompts([self._prompt(album.record) for album in albums]) | self._frames(albums)

    def encode_examples(self, albums: Sequence[Album]) -> dict[str, torch.Tensor]:
        """A training batch of albums whose records have their stories. Only the story has labels."""
        prompts = [self._prompt(album.record) for album in albums]
        stories = [self._story(album.record) for album in albums]
        batch = self.tokenizer.pad(
            {"input_ids": [p + s for p, s in zip(prompts, stories, strict=True)]},
            padding_side="right",
            return_tensors="pt",
        )
        labels = [
            torch.tensor([IGNORED_LABEL] * len(prompt) + story) for prompt, story in zip(prompts, stories, strict=True)
        ]
        return (
            dict(batch)
            | {"labels": pad_sequence(labels, batch_first=True, padding_value=IGNORED_LABEL)}
            | self._frames(albums)
        )

    def end_of_prompt(self) -> list[int]:
        return self._special(ANSWER)

    def _prompt(self, record: Record) -> list[int]:
        question = self._text(f"User: {INSTRUCTION.format(count=len(record.photos))}{names_of(record)} GPT:")
        return self._special(self.tokenizer.bos_token, IMAGE) + question + self._special(ANSWER)

    def _story(self, record: Record) -> list[int]:
        parts = (
            record.with_story(record.sentences, record.mentions()).markup if self.textual_marks else record.sentences
        )
        story = "\n".join(" ".join(part.split()) for part in parts)
        return self._text(f" {story}") + self._special(END_OF_CHUNK, self.tokenizer.eos_token)

    def _text(self, text: str) -> list[int]:
        """A user's `<image>` stays text."""
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    def _special(self, *tokens: str | None) -> list[int]:
        return self.tokenizer.convert_tokens_to_ids([token for token in tokens if token])

    def _frames(self, albums: Sequence[Album]) -> dict[str, torch.Tensor]:
        size, frames = (self.image_size, self.image_size), []
        for album in albums:
            images = (
                album.marked(size)
                if self.visual_marks
                else [p.image.resize(size, Image.Resampling.BICUBIC) for p in album.photos]
            )
            pixels = (np.array(images) / 255 - self.image_mean) / self.image_std
            frames.append(torch.from_numpy(pixels).float().permute(0, 3, 1, 2))
        mask = pad_sequence([torch.ones(len(own), dtype=torch.bool) for own in frames], batch_first=True)
        # [batch, 1, frames, channels, height, width] and [batch, 1, frames]
        return {"pixel_values": pad_sequence(frames, batch_first=True)[:, None], "frame_mask": mask[:, None]}
