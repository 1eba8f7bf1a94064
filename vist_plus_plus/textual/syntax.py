"""Noun phrases from spaCy, for the `paper` recipe and for GROOViST."""

from typing import Any

from vist_plus_plus.errors import VistppError


def load_spacy(name: str) -> Any:
    try:
        import spacy
    except ImportError:
        raise VistppError("this needs spaCy: install the `paper` extra") from None
    try:
        return spacy.load(name)
    except OSError:
        raise VistppError(f"spaCy's model {name} is not installed: run `python -m spacy download {name}`") from None


def candidate_spans(doc: Any) -> list[tuple[int, int]]:
    """Noun phrases, pronouns and names. They never nest: a possessor is cut off from what it owns."""
    spans = []
    for chunk in doc.noun_chunks:
        start = chunk.start
        for token in chunk:
            if token.tag_ in ("PRP$", "POS"):
                spans.append((start, token.i + (token.tag_ == "PRP$")))
                start = token.i + 1
        if chunk.root.tag_ not in ("WP", "WDT"):
            spans.append((start, chunk.end))
    taken = {index for start, end in spans for index in range(start, end)}
    spans += [(t.i, t.i + 1) for t in doc if t.i not in taken and t.tag_ in ("PRP", "PRP$", "NNP")]
    text = doc.text
    offsets: list[tuple[int, int]] = []
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        first, last = doc[start:end].start_char, doc[start:end].end_char
        # spaCy cuts VIST's `[male]` at its brackets.
        last += text[last : last + 1] == "]"
        first -= text[first:last].count("]") > text[first:last].count("[") and text[first - 1 : first] == "["
        if text[first:last].strip("[] ") and (not offsets or offsets[-1][1] <= first):
            offsets.append((first, last))
    return offsets
