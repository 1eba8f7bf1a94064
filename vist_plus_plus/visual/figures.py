"""What is known about one photo, before its people are linked to those in other photos."""

from pydantic import BaseModel, ConfigDict

from vist_plus_plus.record import Box, Mask


class Figure(BaseModel):
    """One person in one photo."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    box: Box
    score: float | None
    mask: Mask
    kinds: dict[str, float] = {}  # how likely each is
    features: bytes = b""  # only the matcher that made them can read them


class Findings(BaseModel):
    """`size` is None for a photo that could not be read."""

    size: tuple[int, int] | None = None
    figures: list[Figure] = []
    problem: str | None = None
    is_plain: bool = True


class Chains(BaseModel):
    """Which figures, counted through the album, are one person. With `failure`, each stands alone."""

    figures: list[list[int]]
    failure: str | None = None
