"""The configuration of `sotter-small`'s writer."""

from transformers import LlamaConfig


class SotterSmallConfig(LlamaConfig):
    model_type = "sotter_small"
