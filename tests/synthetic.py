"""Albums of grey figures whose ids only the marks give away, and a tiny model to learn them."""

import json
import random

from PIL import Image, ImageDraw
from tokenizers import ByteLevelBPETokenizer
from transformers import (
    CLIPImageProcessor,
    CLIPVisionConfig,
    CLIPVisionModel,
    LlamaConfig,
    LlamaForCausalLM,
    PreTrainedTokenizerFast,
    set_seed,
)

IDS = 6
ARCHITECTURE = {
    "cross_attn_every_n_layers": 1,
    "num_latents": 8,
    "perceiver_layers": 1,
    "num_heads": 4,
    "head_width": 16,
    "max_num_frames": 4,
}


def make_albums(folder, count, seed, split="train"):
    rng, records = random.Random(seed), []
    for number in range(count):
        ids, photos, characters = rng.sample(range(1, IDS + 1), 2), [], []
        for photo, character in enumerate(ids):
            x, y = rng.randrange(20), rng.randrange(14)
            box = [x, y, x + 20, y + 26]
            image = Image.new("RGB", (42, 42), (rng.randrange(110, 126),) * 3)
            ImageDraw.Draw(image).rectangle(box, (rng.randrange(90, 106),) * 3)
            photos.append(str(folder / f"{seed}-{number}-{photo}.png"))
            image.save(photos[-1])
            characters.append({"id": character, "kind": "man", "appearances": [{"photo": photo, "box": box}]})
        markup = [f"[He](#{ids[0]}) came.", f"[He](#{ids[1]}) left."]
        records.append({"split": split, "photos": photos, "markup": markup, "characters": characters})
    return records


def make_training_files(folder):
    """Writes `vision`, `language` and `albums.jsonl`."""
    set_seed(0)
    size = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4}
    CLIPVisionModel(CLIPVisionConfig(**size, num_hidden_layers=1, image_size=42, patch_size=14)).save_pretrained(
        folder / "vision"
    )
    CLIPImageProcessor(size=42, crop_size=42).save_pretrained(folder / "vision")
    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator(
        ["User: Tell the story of these photos, a line a photo. GPT: [He](# came. left."] * 9,
        special_tokens=["<s>", "</s>"],
        show_progress=False,
    )
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, bos_token="<s>", eos_token="</s>")
    tokenizer.save_pretrained(folder / "language")
    LlamaForCausalLM(LlamaConfig(**size, num_hidden_layers=2, vocab_size=len(tokenizer))).save_pretrained(
        folder / "language"
    )
    records = make_albums(folder, 400, 0) + make_albums(folder, 8, 1, "validation")
    (folder / "albums.jsonl").write_text("\n".join(map(json.dumps, records)))
