"""A language model compares two stories on the paper's six criteria."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from vist_plus_plus.errors import VistppError
from vist_plus_plus.progress import progress
from vist_plus_plus.scoring.base import Score, check_lengths, ratio
from vist_plus_plus.scoring.stories import FORM, each, tokens_of
from vist_plus_plus.store import Store, key_of

CRITERIA = {
    "specificity": "Which story has more concrete detail, rather than sentences that would fit any album?",
    "coherence": "In which story does each sentence follow more logically from the one before?",
    "engagement": "Which story is more interesting to read?",
    "grounding": "Which story is more faithful to what the photos show, in their order?",
    "characters": "Which story has clearer characters, who recur and are referred to consistently?",
    "overall": "Which is the better story overall?",
}
VERDICTS = ("win", "lose", "tie", "unusable")
PROMPT = """Two stories were written about the same {photos}.
Story A: {first}
Story B: {second}
{question} Length is no merit in itself. Answer with A, B or Tie, and nothing else."""
_PHOTO_SIZE = 512


def story_judge(
    predictions: Sequence[Any],
    references: Sequence[Any],
    model: str,
    photos: Sequence[Sequence[str]] | None = None,
    criteria: Sequence[str] | None = None,
    cache: str | Path | None = None,
) -> Score:
    """For each criterion, the share of usable pairs that predictions win, lose and tie: `overall_win` and so on.

    Each pair is asked in both orders, and answers that disagree are a tie. `model` is a Hub id, a folder or
    `http://HOST/v1#MODEL`. Answers are kept in the folder `cache`. Without `photos`, grounding is left out.
    """
    check_lengths(predictions, references)
    if photos is not None:
        check_lengths(predictions, photos, "lists of photos")
    criteria = list(criteria or (name for name in CRITERIA if photos or name != "grounding"))
    if unknown := [name for name in criteria if name not in CRITERIA or (name == "grounding" and not photos)]:
        raise VistppError(
            f"cannot judge {unknown[0]}: the criteria are {', '.join(CRITERIA)}, and grounding needs photos"
        )
    ours, theirs = (map(" ".join, each(stories, tokens_of)) for stories in (predictions, references))
    pairs = list(zip(ours, theirs, photos or [()] * len(predictions), strict=True))
    questions = [
        (name, *order, tuple(map(str, album)))
        for a, b, album in pairs
        for name in criteria
        for order in ((a, b), (b, a))
    ]
    answers = iter(_answers(questions, model, cache))
    verdicts = [{name: _verdict(next(answers), next(answers)) for name in criteria} for _ in pairs]

    def aggregate(*totals: Any) -> dict[str, Any]:
        counts = {name: totals[3 * index : 3 * index + 3] for index, name in enumerate(criteria)}
        return {
            f"{name}_{verdict}": ratio(count, sum(own))
            for name, own in counts.items()
            for verdict, count in zip(VERDICTS, own, strict=False)
        }

    return Score(
        "story_judge",
        [[pair[name] == verdict for name in criteria for verdict in VERDICTS[:3]] for pair in verdicts],
        aggregate,
        {"model": model.rpartition("#")[2], "photos": "yes" if photos else "no", "orders": "both", "form": FORM},
        verdicts=verdicts,
        unusable={name: sum(pair[name] == "unusable" for pair in verdicts) for name in criteria},
    )


def read_answer(reply: str) -> str | None:
    """`a`, `b` or `tie`; None for anything else, such as a reply that starts "A story needs..."."""
    found = re.match(
        r"\W*(?:answer\W+)?(?:story\s+(a|b)\b(?! and| or)|(a|b)\s*(?:$|[.*)\n])|(tie)\b)", reply, re.IGNORECASE
    )
    return found[found.lastindex or 0].lower() if found else None


def _verdict(ours_first: str | None, theirs_first: str | None) -> str:
    if ours_first is None or theirs_first is None:
        return "unusable"
    return {("a", "b"): "win", ("b", "a"): "lose"}.get((ours_first, theirs_first), "tie")


def _answers(
    questions: Sequence[tuple[str, str, str, tuple[str, ...]]], model: str, cache: str | Path | None
) -> list[str | None]:
    from vist_plus_plus.chat import Question, load_chat, quoted
    from vist_plus_plus.visual.photos import load_photo

    texts = [
        PROMPT.format(
            photos="photos, shown above in order" if album else "photo album",
            first=quoted(a),
            second=quoted(b),
            question=CRITERIA[name],
        )
        for name, a, b, album in questions
    ]
    with closing(Store(Path(cache, "judge.sqlite") if cache else None)) as store:
        keys = [
            key_of(model, text, list(map(store.file_digest, q[3]))) for text, q in zip(texts, questions, strict=True)
        ]
        missing = {key: (text, q[3]) for key, text, q in zip(keys, texts, questions, strict=True) if key not in store}

        def to_ask() -> Iterator[Question]:
            shown, images = None, []
            for text, album in missing.values():
                if album != shown:
                    shown, images = album, [load_photo(path, _PHOTO_SIZE).image for path in album]
                yield Question(text, images)

        if missing:
            for key, reply in zip(
                missing, progress(load_chat(model).ask(to_ask(), 8), "questions", len(missing)), strict=True
            ):
                store[key] = reply.encode()
        return [read_answer(store[key].decode()) for key in keys]
