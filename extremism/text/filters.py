"""The second step of the method: which posts can be measured."""

import re
from dataclasses import dataclass

import pycld2

from extremism.errors import ExtremismError

MIN_WORDS = 10
ANY_LANGUAGE = "any"

# What Reddit leaves in place of a body that is gone.
REMOVED = frozenset(
    ["[removed]", "[deleted]", "[ Removed by Reddit ]", "[deleted by user]", "[ Removed by moderator ]"]
)
_REMOVAL_NOTICE = "[ Removed by Reddit "

# Frequent in English and rare in its neighbours, which rules out "a", "in", "is", "of", "to" and "was".
_ENGLISH_WORDS = """
    about after again all always and another any anyone anything are around back be because before being better
    both but can can't could did didn't does doesn't doing don't down enough ever every everyone first from get
    getting going good got has have here him his how i'd i'll i'm i've if into isn't it it's its just know like little
    look lot make many maybe more most much my need never new not now off one only or other our out own people
    pretty probably really right said same say school see she should some someone something still such sure take than
    that that's the their them then there these they they're thing things think this those through time too up
    very way well were what when where which while who why with without work would year years you you're your
"""
_ENGLISH = frozenset(
    spelling.replace("'", apostrophe)
    for word in _ENGLISH_WORDS.split()
    for spelling in (word, word.capitalize())
    for apostrophe in "'’"
)
# CLD2 refuses control characters and Unicode's noncharacters.
_UNREADABLE = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufdd0-\ufdef"
    + "".join(chr(plane << 16 | 0xFFFE) + chr(plane << 16 | 0xFFFF) for plane in range(17))
    + "]"
)
# CLD2 keeps three codes that ISO 639-1 has since replaced.
_ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}


@dataclass(frozen=True)
class Filter:
    """`languages` holds ISO 639-1 codes; None admits every language."""

    min_words: int = MIN_WORDS
    languages: frozenset[str] | None = frozenset(["en"])

    def exclusion(self, text: str, words: list[str]) -> str | None:
        """Why a cleaned text, split into `words`, is not measured, or None if it is."""
        if len(words) < self.min_words:
            return "too_short"
        if self.languages is not None and language(text, words) not in self.languages:
            return "language"
        return None


def is_removed(body: str) -> bool:
    body = body.strip().replace("\\", "")
    return body in REMOVED or body.startswith(_REMOVAL_NOTICE)


def language(text: str, words: list[str]) -> str:
    """The main language of a text. Most English is plain from its function words, which spares CLD2."""
    spread = words if len(words) < 40 else words[:: len(words) // 20]
    if len(_ENGLISH.intersection(spread)) >= 3 + len(spread) // 30:
        return "en"
    try:
        code = pycld2.detect(text, isPlainText=True, bestEffort=True)[2][0][1]
    except pycld2.error:
        code = pycld2.detect(_UNREADABLE.sub(" ", text), isPlainText=True, bestEffort=True)[2][0][1]
    return _ISO_CODES.get(code, code)


def language_codes(names: str) -> frozenset[str] | None:
    """Codes for a comma-separated list of codes or English names, or None for `any`."""
    wanted = [name.strip().lower() for name in names.split(",")]
    if ANY_LANGUAGE in wanted:
        return None
    codes = {
        name.lower(): _ISO_CODES.get(code, code)
        for name, code in pycld2.LANGUAGES
        if name in pycld2.DETECTED_LANGUAGES
    }
    codes |= {code: code for code in codes.values()}
    for name in wanted:
        if name not in codes:
            raise ExtremismError(f"Unknown language {name!r}. Give a code such as en, de or it, or `any`.")
    return frozenset(codes[name] for name in wanted)
