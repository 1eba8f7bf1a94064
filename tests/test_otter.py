import json
import zlib

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from sotter_modeling import SotterConfig, SotterModel, load_otter
from vist_plus_plus.errors import VistppError

TEXT = {
    "model_type": "llama",
    "vocab_size": 40,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
VISION = {
    "model_type": "clip_vision_model",
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "image_size": 28,
    "patch_size": 14,
}
IMAGE = 37


def fixture_weight(key, shape):
    x = np.random.RandomState(zlib.crc32(key.encode())).standard_normal(shape).astype("float32")
    if key.endswith("_gate"):
        return 0.5 + 0.1 * x
    if len(shape) == 1:
        return 1 + 0.1 * x if key.endswith("weight") else 0.1 * x
    return (x / np.sqrt(np.prod(shape[1:]))).astype("float32")


@pytest.fixture(scope="module", params=["image", "video"])
def upstream(request, data, tmp_path_factory):
    """Upstream's layout: one safetensors file, or sharded pickles with an old buffer in them."""
    about, folder = json.loads((data / f"otter/{request.param}.json").read_text()), tmp_path_factory.mktemp("otter")
    weights = {key: torch.from_numpy(fixture_weight(key, shape)) for key, shape in about["tensors"].items()}
    (folder / "config.json").write_text(json.dumps(about["config"]))
    if request.param == "image":
        save_file(weights, folder / "model.safetensors")
    else:
        weights["lang_encoder.model.layers.0.decoder_layer.self_attn.rotary_emb.inv_freq"] = torch.ones(4)
        shard_of = {key: f"pytorch_model-0000{1 + index % 2}-of-00002.bin" for index, key in enumerate(weights)}
        for shard in set(shard_of.values()):
            torch.save({key: weights[key] for key in weights if shard_of[key] == shard}, folder / shard)
        (folder / "pytorch_model.bin.index.json").write_text(json.dumps({"metadata": {}, "weight_map": shard_of}))
    return folder, about, load_file(data / f"otter/{request.param}.safetensors")


@pytest.fixture(scope="module")
def tiny():
    torch.manual_seed(0)
    model = SotterModel(
        SotterConfig(TEXT, VISION, 1, 8, IMAGE, num_latents=4, perceiver_layers=1, num_heads=2, head_width=8)
    )
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if name.endswith(("_gate", "frame_embs", "lm_head.weight")):
                parameter.normal_(0.5)
    model.generation_config.update(max_new_tokens=6, pad_token_id=0, eos_token_id=None, suppress_tokens=[IMAGE])
    return model.eval()


def test_matches_upstream(upstream):
    folder, about, expected = upstream
    model = load_otter(folder)
    for case in ("interleaved", "frames", "images_in_a_row"):
        inputs = {"input_ids": expected[f"{case}.input_ids"], "pixel_values": expected[f"{case}.vision_x"]}
        with torch.no_grad():
            torch.testing.assert_close(model(**inputs).logits, expected[f"{case}.logits"], atol=1e-4, rtol=0)
        for use_cache in (True, False)[: 1 + (case == "frames")]:
            tokens = model.generate(
                **inputs, max_new_tokens=8, suppress_tokens=[60, 61], eos_token_id=None, use_cache=use_cache
            )
            assert tokens[:, -8:].tolist() == expected[f"{case}.greedy"].tolist()
    assert {name for name, parameter in model.named_parameters() if parameter.requires_grad} == set(about["trainable"])


def test_options_pass_through_and_our_layout_loads_again(upstream, tmp_path):
    model = load_otter(upstream[0], dtype=torch.bfloat16, device_map="cpu")
    assert {parameter.dtype for parameter in model.parameters()} == {torch.bfloat16}
    model.save_pretrained(tmp_path)
    torch.testing.assert_close(SotterModel.from_pretrained(tmp_path).state_dict(), model.state_dict())


@pytest.mark.parametrize("upstream", ["image"], indirect=True)
@pytest.mark.parametrize("fault", ["lacks", "surplus"])
def test_a_missing_or_surplus_weight_is_an_error(upstream, tmp_path, fault):
    weights = load_file(upstream[0] / "model.safetensors")
    weights["perceiver.extra"] = weights.pop("perceiver.latents") if fault == "lacks" else torch.ones(1)
    save_file(weights, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_bytes((upstream[0] / "config.json").read_bytes())
    with pytest.raises(VistppError, match=fault):
        load_otter(tmp_path)


def test_the_7b_configuration_trains_what_the_paper_does():
    with torch.device("meta"):
        model = SotterModel(SotterConfig())
    frames = model.perceiver.frame_embs.numel()
    assert model.num_parameters(only_trainable=True) - frames == 1_441_011_728
    assert model.num_parameters() - frames == 8_220_463_120


def test_a_new_model_starts_blind_and_without_order():
    model = SotterModel(SotterConfig(TEXT, VISION, 1, 8, IMAGE))
    zeros = [parameter for name, parameter in model.named_parameters() if name.endswith(("_gate", "frame_embs"))]
    assert len(zeros) == 5
    assert not any(parameter.any() for parameter in zeros)


@pytest.mark.parametrize("options", [{}, {"num_beams": 3}])
def test_cached_equals_uncached_and_batched_equals_one_by_one(tiny, options):
    pixels = torch.randn(2, 1, 4, 3, 28, 28, generator=torch.Generator().manual_seed(0))
    input_ids = torch.tensor([[1, IMAGE, 5, 6, 7], [0, 0, 1, IMAGE, 9]])
    frame_mask = torch.tensor([[[1, 1, 1, 1]], [[1, 1, 0, 0]]]).bool()
    batch = {
        "input_ids": input_ids,
        "attention_mask": (input_ids > 0).long(),
        "pixel_values": pixels,
        "frame_mask": frame_mask,
    }
    together = tiny.generate(**batch, **options)
    assert together.tolist() == tiny.generate(**batch, **options, use_cache=False).tolist()
    assert together[0].tolist() == tiny.generate(input_ids[:1], pixels[:1], **options)[0].tolist()
    assert together[1, 2:].tolist() == tiny.generate(input_ids[1:, 2:], pixels[1:, :, :2], **options)[0].tolist()


def test_order_counts_and_activation_checkpointing_changes_nothing(tiny):
    input_ids, pixels = torch.tensor([[1, IMAGE, 5, 6]]), torch.randn(1, 1, 3, 3, 28, 28)
    assert not torch.allclose(tiny(input_ids, pixels).logits, tiny(input_ids, pixels.flip(2)).logits, atol=1e-4)
    gradients = []
    for switch in (tiny.activation_checkpointing_enable, tiny.activation_checkpointing_disable):
        switch()
        gradients.append(
            torch.autograd.grad(tiny.train()(input_ids, pixels, labels=input_ids).loss, tiny.perceiver.latents)
        )
    tiny.eval()
    torch.testing.assert_close(*gradients)
