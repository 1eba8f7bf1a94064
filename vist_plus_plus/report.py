"""What a build or an export came to."""

from dataclasses import dataclass, field
from pathlib import Path

from vist_plus_plus.record import Record


@dataclass
class Report:
    """The paper's Table 2, and what went wrong on the way."""

    folder: Path = Path()
    splits: dict[str, int] = field(default_factory=dict)
    stories: int = 0
    characters: int = 0
    appearances: int = 0
    mentions: int = 0
    flagged_stories: int = 0
    problems: dict[str, str] = field(default_factory=dict)  # by photo or story

    def add(self, record: Record) -> None:
        self.splits[str(record.split)] = self.splits.get(str(record.split), 0) + 1
        self.stories += 1
        self.characters += len(record.characters)
        self.appearances += sum(len(character.appearances) for character in record.characters)
        self.mentions += sum(map(len, record.mentions()))
        self.flagged_stories += bool(record.problems)
        self.problems |= {record.subject_of(problem): problem.message for problem in record.problems}
