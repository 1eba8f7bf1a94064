"""The attention and feed-forward that the perceiver and the gated blocks share. Names follow Otter's checkpoints."""

from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from sotter_modeling.configuration_sotter import SotterConfig


def feed_forward(width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(width), nn.Linear(width, 4 * width, bias=False), nn.GELU(), nn.Linear(4 * width, width, bias=False)
    )


class Attention(nn.Module):
    def __init__(self, config: SotterConfig, width: int, source_width: int) -> None:
        super().__init__()
        self.num_heads, inner = config.num_heads, config.num_heads * config.head_width
        self.to_q = nn.Linear(width, inner, bias=False)
        self.to_kv = nn.Linear(source_width, 2 * inner, bias=False)
        self.to_out = nn.Linear(inner, width, bias=False)

    def attend(self, states: Tensor, keys_values: Tensor, mask: Tensor | None) -> Tensor:
        """`states` [batch, queries, width] attend to `keys_values` [batch, keys, 2 * inner]."""
        heads = (
            part.unflatten(-1, (self.num_heads, -1)).transpose(1, 2)
            for part in (self.to_q(states), *keys_values.chunk(2, -1))
        )
        query, key, value = heads  # [batch, heads, length, head width]
        return self.to_out(scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2))
