"""`sotter-small`'s writer: a LLaMA-style model whose `generate` follows each album's script."""

import copy
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
from more_itertools import chunked
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig, LlamaForCausalLM, LogitsProcessorList
from transformers.generation import GenerateDecoderOnlyOutput

from sotter_modeling.configuration_sotter_small import SotterSmallConfig
from sotter_modeling.small.grammar import Grammar
from sotter_modeling.small.script import Constraints, Script, TranscribingStreamer, Variety

_TOKENS_A_CHAPTER = 1024  # more than the grammar allows
_CHAPTERS_AT_ONCE = 64


class SotterSmallModel(LlamaForCausalLM):
    config_class = SotterSmallConfig

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # For one token at a time, torch's own CPU kernels are nearly twice as fast as oneDNN's.
        is_one_token = torch.is_tensor(tokens := kwargs.get("input_ids")) and tokens.numel() == 1
        with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None) if is_one_token else nullcontext():
            return super().__call__(*args, **kwargs)

    @torch.no_grad()
    def generate(
        self,
        input_ids: torch.Tensor,
        scripts: Sequence[Script] | None = None,
        attention_mask: torch.Tensor | None = None,
        streamer: Any = None,
        **options: Any,
    ) -> Any:
        """Each prompt followed by its story in public markup, a line a photo. `options` are those of transformers."""
        if scripts is None:
            raise ValueError("pass all that the processor returns: model.generate(**inputs)")
        settings = self._settings(options)
        max_tokens = settings.max_new_tokens or (
            options["max_length"] - input_ids.shape[1] if "max_length" in options else None
        )
        options.pop("max_length", None)
        stories = [
            [script.transcript(max_tokens) for _ in range(settings.num_return_sequences or 1)] for script in scripts
        ]
        if streamer is not None:
            if len(stories) * len(stories[0]) > 1:
                raise ValueError("a streamer takes one story at a time")
            streamer.put(input_ids.cpu())
            for grammar in scripts[0].grammars:
                stories[0][0].next_chapter()
                self._write([grammar], options | {"streamer": TranscribingStreamer(stories[0][0], streamer)})
            streamer.end()
        else:
            chapters = [
                [(grammar, own) for grammar in script.grammars] for script, own in zip(scripts, stories, strict=True)
            ]
            # On a CPU albums go one by one: in half precision, a story would otherwise depend on its batch.
            for batch in chapters if self.device.type == "cpu" else chunked(sum(chapters, []), _CHAPTERS_AT_ONCE):
                written = iter(self._write([grammar for grammar, _ in batch], options))
                for transcript in (transcript for _, own in batch for transcript in own):
                    transcript.next_chapter()
                    transcript.take(next(written))

        end = scripts[0].grammars[0].lexicon.end
        rows = [input_ids.new_tensor([*transcript.tokens, end][:max_tokens]) for own in stories for transcript in own]
        prompts = input_ids.repeat_interleave(len(stories[0]), 0)
        sequences: Any = torch.cat([prompts, pad_sequence(rows, batch_first=True, padding_value=end)], 1)
        return GenerateDecoderOnlyOutput(sequences=sequences) if settings.return_dict_in_generate else sequences

    def _settings(self, options: dict[str, Any]) -> GenerationConfig:
        settings = copy.deepcopy(options.get("generation_config") or self.generation_config)
        settings.update(**options)
        return settings

    def _write(self, grammars: Sequence[Grammar], options: dict[str, Any]) -> list[list[int]]:
        prompts, end = (
            [torch.tensor(grammar.prompt, device=self.device) for grammar in grammars],
            grammars[0].lexicon.end,
        )
        input_ids = pad_sequence(prompts, batch_first=True, padding_value=end, padding_side="left")
        processors = LogitsProcessorList(
            [*(options.get("logits_processor") or ()), Constraints(grammars, input_ids.shape[1])]
        )
        settings = self._settings(options)
        if not settings.do_sample and (settings.num_beams or 1) == 1:
            processors.append(Variety(grammars))
        ours = {
            "attention_mask": (input_ids != end).long(),
            "logits_processor": processors,
            "max_new_tokens": _TOKENS_A_CHAPTER,
            "eos_token_id": end,
            "pad_token_id": end,
            "return_dict_in_generate": False,
        }
        return super().generate(input_ids, **options | ours)[:, input_ids.shape[1] :].tolist()
