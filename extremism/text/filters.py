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
_ENGLISH = frozenset(
    """the and that you with this have they but not are what would just about from your there their it it's
    don't because which when who how were be my if or can that's I'm people like think know get really some
    more out them than then should could does did has she his our any only one""".split()  # noqa: SIM905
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
    body = body.strip()
    return body in REMOVED or body.startswith(_REMOVAL_NOTICE)


def language(text: str, words: list[str]) -> str:
    """The main language of a text. Most English is plain from its function words, which spares CLD2."""
    hits = len(_ENGLISH.intersection(words))
    if hits >= 3 and (hits >= len(words) // 10 or hits >= 25):
        return "en"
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
