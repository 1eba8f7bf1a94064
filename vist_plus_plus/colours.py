"""A colour a character, the same in the marks, the terminal and the page. Black text reads on each."""

_COLOURS = (
    (255, 99, 88),
    (66, 165, 255),
    (70, 205, 90),
    (255, 200, 30),
    (205, 125, 255),
    (30, 220, 215),
    (255, 145, 30),
    (255, 130, 200),
    (180, 220, 50),
    (150, 160, 255),
    (205, 160, 115),
    (160, 235, 185),
)


def colour_of(character_id: int) -> tuple[int, int, int]:
    return _COLOURS[(character_id - 1) % len(_COLOURS)]
