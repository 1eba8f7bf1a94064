"""A chat model from the Hub or a folder, with or without vision."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from more_itertools import always_iterable, chunked
from transformers import (
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
)
from transformers.modeling_outputs import BaseModelOutputWithPooling

from vist_plus_plus.chat import Question, messages_of
from vist_plus_plus.errors import VistppError
from vist_plus_plus.runtime import (
    best_device,
    decoder_precision,
    dtype_for,
    loading,
    place_decoder,
    place_encoder,
    uses_int8,
)

_QUESTIONS_AT_ONCE = 6


class LocalChat:
    def __init__(
        self, name: str, never_first: Sequence[str] = (), one_sentence: bool = False, quick_vision: bool = False
    ) -> None:
        """Replies start with none of the words `never_first`, and with `one_sentence` end at their first full stop.

        With `quick_vision`, the vision tower runs in int8 where our encoders do.
        """
        self.name = name
        with loading(name):
            self.sees = type(AutoConfig.from_pretrained(name)) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
            self.processor: Any = (AutoProcessor if self.sees else AutoTokenizer).from_pretrained(name)
            architecture = AutoModelForImageTextToText if self.sees else AutoModelForCausalLM
            load = partial(architecture.from_pretrained, name, dtype=dtype_for(decoder_precision()), device_map="auto")
            model = load()
            if quick_vision and uses_int8():  # from a second mapping of the file, which is then let go
                model.set_encoder(place_encoder(load().get_encoder("image")), "image")
        # A large model may be spread over several GPUs, and must not be moved.
        self.model: Any = place_decoder(model) if best_device().type == "cpu" else model
        if not self.processor.chat_template:
            raise VistppError(f"{name} is not a chat model: it has no chat template")
        self.tokenizer = getattr(self.processor, "tokenizer", self.processor)
        self.tokenizer.padding_side = "left"
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        resizer: Any = getattr(self.processor, "image_processor", None)
        if hasattr(resizer, "do_image_splitting"):
            resizer.do_image_splitting = False  # tiles cost over ten times as much
        if hasattr(resizer, "max_image_size"):  # it would scale each photo up for the tiles, and then down again
            resizer.size = {"longest_edge": 2 * resizer.max_image_size["longest_edge"]}
        self.options: dict[str, Any] = {"do_sample": False, "pad_token_id": self.tokenizer.pad_token_id}
        if never_first:
            words = self.tokenizer(
                [space + word for word in never_first for space in ("", " ")], add_special_tokens=False
            )
            self.options["begin_suppress_tokens"] = [tokens[0] for tokens in words["input_ids"]]
        if one_sentence:
            self.options["eos_token_id"] = [
                *always_iterable(self.model.generation_config.eos_token_id),
                self.tokenizer.convert_tokens_to_ids("."),
            ]
        special = [token for token in self.tokenizer.get_added_vocab() if len(token.strip()) > 1]
        self.special = re.compile("|".join(map(re.escape, special)) or "(?!)")

    def ask(self, questions: Iterable[Question], max_tokens: int) -> Iterator[str]:
        for some in chunked(questions, _QUESTIONS_AT_ONCE):
            yield from self._ask(some, max_tokens)

    def _ask(self, questions: Sequence[Question], max_tokens: int) -> list[str]:
        images = [list(question.images) for question in questions]
        if any(images) and not self.sees:
            raise VistppError(f"{self.name} cannot see photos: choose a vision-language model")
        prompts = [self._prompt(question) for question in questions]
        has_start = bool(self.tokenizer.bos_token) and prompts[0].startswith(self.tokenizer.bos_token)
        options = {"images": images} if any(images) else {}
        inputs = self.processor(
            text=prompts, padding=True, add_special_tokens=not has_start, return_tensors="pt", **options
        )
        inputs = inputs.to(self.model.device, dtype=self.model.dtype) if any(images) else inputs.to(self.model.device)
        if any(images) and self.model.config.model_type == "idefics3" and self.model.device.type == "cpu":
            seen = self._see(inputs.pop("pixel_values"), inputs.pop("pixel_attention_mask"))
            inputs["mm_encoder_outputs"] = {"image": seen}
        tokens = self.model.generate(**inputs, max_new_tokens=max_tokens, **self.options)
        replies = self.tokenizer.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        return [reply.strip() for reply in replies]

    @torch.no_grad()
    def _see(self, pixels: torch.Tensor, masks: torch.Tensor) -> BaseModelOutputWithPooling:
        """A question's images at a time: on a CPU a batch of them only takes more memory."""
        each = map(self.model.get_image_features, pixels.split(1), masks.split(1))
        features: Any = [own for outputs in each for own in outputs.pooler_output]
        return BaseModelOutputWithPooling(pooler_output=features)

    def _prompt(self, question: Question) -> str:
        # A user's `<image>` stays text: a zero-width space keeps it from being read as the token.
        text = self.special.sub(lambda token: f"{token[0][0]}\u200b{token[0][1:]}", question.text)
        messages = messages_of(question._replace(text=text), [{"type": "image"}] * len(question.images))
        for message in messages:
            if self.sees and isinstance(message["content"], str):
                message["content"] = [{"type": "text", "text": message["content"]}]
        return str(self.processor.apply_chat_template(messages, add_generation_prompt=True, tokenize=False))
