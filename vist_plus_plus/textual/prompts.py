"""Our wording of the paper's Tables 7 and 9, whose own text is not public."""

IS_PERSON = """Story: {story}
Sentence: {sentence}
In this sentence, does {phrase} refer to a person or to a group of people in the story? Answer yes or no only."""

COREFERENCE = """In the story below, each mention of a character is written [words](#). Copy the story exactly, \
and put the character's number after each #. Number characters from 1 as they come up, and give a character the same \
number every time. A plural whose members are also mentioned on their own lists their numbers, as in (#1, #2). Any \
other group has one number of its own. Reply with the story alone.

Story: {story}"""

COREFERENCE_EXAMPLES = (
    "[Nora](#1) carried [her](#1) kite up the hill. [Her](#1) [uncle](#2) held the string. "
    "[They](#1, #2) watched it climb until [he](#2) got a stiff neck.",
    "[we](#1) drove to the lake on friday . [[male]](#2) caught the only fish . [the ranger](#3) weighed it for "
    "[him](#2) . [she](#3) told [us](#1) it was a record .",
    "[I](#1) baked all night for [my](#1) [neighbours](#2). [They](#2) brought lemonade. "
    "By noon [we](#1, #2) had eaten everything.",
    "[The choir](#1) filed in behind [the conductor](#2). [The audience](#3) fell silent. "
    "When [she](#2) lowered [her](#2) arms, [everyone](#3) stood to thank [them](#1, #2).",
    "[The twins](#1, #2) wanted the same swing. [Omar](#1) got there first, so [Lina](#2) fetched [Grandpa](#3). "
    "[He](#3) pushed [both of them](#1, #2) in turn.",
)
