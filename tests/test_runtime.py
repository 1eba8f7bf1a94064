import copy

import pytest
import torch
from transformers import AutoModel, LlamaConfig, LlamaForCausalLM

from vist_plus_plus import runtime
from vist_plus_plus.int8 import Int8Linear
from vist_plus_plus.textual.encoder import encode_words, load_text_encoder


@pytest.mark.parametrize("tokens", [1, 20])
def test_without_half_precision_a_decoder_stores_half_and_computes_the_same(monkeypatch, tokens):
    monkeypatch.setattr(runtime, "best_device", lambda: torch.device("cpu"))
    monkeypatch.setattr(runtime, "has_fast_bfloat16", lambda device: False)
    torch.manual_seed(0)
    shape = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 2}
    plain = LlamaForCausalLM(LlamaConfig(vocab_size=50, tie_word_embeddings=True, **shape)).bfloat16().float()
    placed, prompt = runtime.place_decoder(copy.deepcopy(plain)), torch.arange(tokens)[None]
    assert (placed.dtype, placed.lm_head.weight.dtype) == (torch.float32, torch.bfloat16)
    with torch.no_grad():
        assert torch.allclose(placed(prompt).logits, plain(prompt).logits, atol=0.02 if tokens == 1 else 1e-5)


def test_texts_encoded_in_one_row_are_as_if_each_were_alone():
    name, depth = "FacebookAI/roberta-large", {"num_hidden_layers": 2}
    (packed, tokenizer), plain = load_text_encoder(name, **depth), AutoModel.from_pretrained(name, **depth)
    texts = [["She", "ran", "."], ["My", "sister", "and", "I", "went", "home"], ["Hello"]]
    with torch.no_grad():
        for words, states in zip(texts, encode_words(packed, tokenizer, texts), strict=True):
            alone = plain(**tokenizer(words, is_split_into_words=True, return_tensors="pt")).last_hidden_state
            assert torch.allclose(states, alone[0, 1:-1], atol=1e-4)


@pytest.mark.skipif(not runtime.uses_int8("int8"), reason="int8 is for x86 CPUs")
@pytest.mark.parametrize("seed", range(3))
def test_int8_keeps_small_channels_and_tokens_beside_huge_ones(seed):
    torch.manual_seed(seed)
    plain, states = torch.nn.Sequential(torch.nn.Linear(768, 512)), torch.randn(2, 9, 768)
    states[..., 77] = 100
    states[0, 0] *= 1000
    with torch.no_grad():
        plain[0].weight[:, 77] = 0
        wanted, quantized = plain(states), runtime.place_encoder(copy.deepcopy(plain), "int8")
        errors = (quantized(states) - wanted).norm(dim=-1) / wanted.norm(dim=-1)
    assert 0 < errors.max() < 0.1


@pytest.mark.skipif(not runtime.uses_int8(), reason="int8 is for x86 CPUs without AMX")
@pytest.mark.parametrize("precision", ["auto", "int8"])
@pytest.mark.parametrize("bias", [True, False])
@torch.no_grad()
def test_int8_spends_no_bits_on_what_all_inputs_share(precision, bias):
    torch.manual_seed(0)
    plain, shared = torch.nn.Sequential(torch.nn.Linear(512, 512, bias)), 5 * torch.randn(512)
    example, states = (shared + torch.randn(2, 1, 6, 7, 512)).to(runtime.dtype_for(precision))
    wanted, quantized = plain(states.float()), copy.deepcopy(plain)
    runtime.place_encoder(quantized, precision, lambda: quantized(example))
    assert isinstance(quantized[0], Int8Linear)
    error = (quantized(states) - wanted).norm() / (wanted - plain(shared)).norm()
    assert error < 0.03  # 0.056 without the example
