"""Load a checkpoint in the layout of upstream Otter."""

import json
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from transformers.modeling_utils import load_state_dict

from sotter_modeling.configuration_sotter import SotterConfig
from sotter_modeling.modeling_sotter import SotterModel
from vist_plus_plus.errors import VistppError
from vist_plus_plus.runtime import loading

_RENAMED = {r"^vision_encoder\.vision_model\.": "vision_encoder.", r"\.decoder_layer\.": "."}
_EMBEDDING, _FRAMES = "lang_encoder.model.embed_tokens.weight", "perceiver.frame_embs"
_OURS_TO_SET = (
    "architectures",
    "transformers_version",
    "torch_dtype",
    "dtype",
    "_name_or_path",
    "_commit_hash",
    "auto_map",
)


def load_otter(folder_or_hub_id: str | Path, media_token_id: int | None = None, **options: Any) -> SotterModel:
    """`options` go to `from_pretrained`: `dtype`, `device_map`, `quantization_config` and so on.

    `<image>` is by default the third token from the end, where Otter puts it.
    """
    with loading(folder_or_hub_id):
        folder = Path(folder_or_hub_id)
        if not folder.is_dir():
            folder = Path(
                snapshot_download(
                    str(folder_or_hub_id), **{k: options[k] for k in ("revision", "token") if k in options}
                )
            )
        config = _config_of(folder, media_token_id)
        model, report = SotterModel.from_pretrained(
            folder,
            config=config,
            key_mapping=_RENAMED,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
            **options,
        )
    for kind, what in (
        ("missing_keys", "lacks"),
        ("unexpected_keys", "has the surplus"),
        ("mismatched_keys", "has a wrong shape for"),
    ):
        if keys := sorted(map(str, report[kind])):
            raise VistppError(f"{folder_or_hub_id} {what} {len(keys)} weight(s): {', '.join(keys[:3])}")
    model._weight_conversions = []  # so that `save_pretrained` writes our names
    model.freeze()
    return model


def _config_of(folder: Path, media_token_id: int | None) -> SotterConfig:
    upstream = json.loads((folder / "config.json").read_text("utf-8"))
    if upstream.get("model_type") not in ("otter", "flamingo"):
        raise VistppError(f"{folder} is not an Otter checkpoint: its model_type is {upstream.get('model_type')!r}")
    files = sorted(folder.glob("model*.safetensors")) or sorted(folder.glob("pytorch_model*.bin"))
    shapes = {
        name: tensor.shape for file in files for name, tensor in load_state_dict(str(file), map_location="meta").items()
    }
    if _EMBEDDING not in shapes:
        raise VistppError(f"{folder} lacks the weight {_EMBEDDING}")
    text, vision = (
        {k: v for k, v in upstream[part].items() if k not in _OURS_TO_SET} for part in ("text_config", "vision_config")
    )
    vocab_size = shapes[_EMBEDDING][0]  # upstream's configs can leave out the added tokens
    added = folder / "added_tokens.json"
    known = json.loads(added.read_text("utf-8")).get("<image>") if added.exists() else None
    return SotterConfig(
        {"model_type": "llama"} | text | {"vocab_size": vocab_size, "tie_word_embeddings": False},
        vision | {"model_type": "clip_vision_model"},
        cross_attn_every_n_layers=upstream["cross_attn_every_n_layers"],
        max_num_frames=upstream.get("max_num_frames"),
        media_token_id=next(token for token in (media_token_id, known, vocab_size - 3) if token is not None),
    )
