"""The paper's textual stage (2.1.2): spaCy proposes, a language model keeps the people and then resolves them."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from vist_plus_plus.chat import Chat, Question, quoted, yes_or_no
from vist_plus_plus.markup import MarkupError, Mention, parse
from vist_plus_plus.textual.prompts import COREFERENCE, COREFERENCE_EXAMPLES, IS_PERSON
from vist_plus_plus.textual.reading import Reading, Story
from vist_plus_plus.textual.syntax import candidate_spans, load_spacy
from vist_plus_plus.textual.words import split_words

Spans = Sequence[Sequence[tuple[int, int]]]  # a list a sentence
_LEAST_LIKENESS = 0.8


class PromptedReader:
    def __init__(self, chat: Chat, spacy_model: str) -> None:
        self.chat, self.nlp = chat, load_spacy(spacy_model)

    def __call__(self, stories: Sequence[Story]) -> list[Reading]:
        readings = [
            Reading(mentions=list(map(list, story.mentions or [[]] * len(story.sentences)))) for story in stories
        ]
        unread = {index: story.sentences for index, story in enumerate(stories) if story.mentions is None}
        people = dict(zip(unread, self._find_people(list(unread.values())), strict=True))
        questions = {}
        for index, spans in people.items():
            if spans is None:
                readings[index].failure = "the language model did not say yes or no when asked who is a person"
            elif any(spans):
                questions[index] = _coreference_question(unread[index], spans)
        room = max((len(question.text) for question in questions.values()), default=0)
        for index, reply in zip(questions, self.chat.ask(questions.values(), room // 2), strict=True):
            try:
                readings[index].mentions = read_reply(reply, unread[index], people[index] or [])
            except MarkupError as error:
                readings[index].failure = f"the language model's reply was unusable: {error}"
        return readings

    def _find_people(self, stories: Sequence[Sequence[str]]) -> list[Spans | None]:
        candidates = [[candidate_spans(doc) for doc in self.nlp.pipe(story)] for story in stories]
        questions = (
            Question(IS_PERSON.format(story=quoted(" ".join(story)), sentence=quoted(text), phrase=quoted(text[a:b])))
            for story, found in zip(stories, candidates, strict=True)
            for text, spans in zip(story, found, strict=True)
            for a, b in spans
        )
        answers = map(yes_or_no, self.chat.ask(questions, 3))
        judged = [[{span: next(answers) for span in spans} for spans in found] for found in candidates]
        return [
            None
            if any(None in row.values() for row in story)
            else [[span for span in row if row[span]] for row in story]
            for story in judged
        ]


def read_reply(reply: str, sentences: Sequence[str], spans: Spans) -> list[list[Mention]]:
    """Carry the reply's ids over to the spans that were asked about. The story's own text is never replaced."""
    text, marked = parse(reply)
    ours, theirs = split_words(sentences), split_words([text])
    matcher = SequenceMatcher(None, [w.text.lower() for w in ours], [w.text.lower() for w in theirs], autojunk=False)
    twins = [(ours[a + step], theirs[b + step]) for a, b, size in matcher.get_matching_blocks() for step in range(size)]
    if len(twins) < _LEAST_LIKENESS * len(ours):
        raise MarkupError("it rewrote the story")
    ids_at = {position: mention.ids for mention in marked for position in range(mention.start, mention.end)}
    ids_of = {(word.sentence, word.end): ids_at.get(twin.start) for word, twin in twins}
    number_of: dict[int, int] = {}
    mentions: list[list[Mention]] = [[] for _ in sentences]
    for sentence, found in enumerate(spans):
        for start, end in found:
            ids = next(filter(None, (ids_of.get((sentence, position)) for position in range(end, start, -1))), None)
            if ids is None:
                raise MarkupError(f"it gave no id to {sentences[sentence][start:end]!r}")
            numbers = sorted(number_of.setdefault(given, len(number_of) + 1) for given in ids)
            mentions[sentence].append(Mention(start, end, tuple(numbers)))
    return mentions


def _coreference_question(sentences: Sequence[str], spans: Spans) -> Question:
    lines = []
    for text, found in zip(sentences, spans, strict=True):
        for start, end in reversed(found):
            text = f"{text[:start]}[{text[start:end]}](#){text[end:]}"
        lines.append(" ".join(text.split()))
    examples = [
        (COREFERENCE.format(story=re.sub(r"\(#[^)]*\)", "(#)", answer)), answer) for answer in COREFERENCE_EXAMPLES
    ]
    return Question(COREFERENCE.format(story=" ".join(lines)), examples=examples)
