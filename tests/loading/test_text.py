import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extremism.errors import ExtremismError
from extremism.text import chunks, clean
from extremism.text.filters import Filter, language_codes

seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)


def cleaned(text, keep_quotes=False, mask_mentions=True):
    return clean(text, keep_quotes=keep_quotes, mask_mentions=mask_mentions)


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("fish &amp; chips &#8217; &#x41;", "fish & chips ’ A"),
        ("&amp;amp; &amp;gt;", "&amp; &gt;"),
        ("AT&T ?a=1&copy=2 &notaname; &", "AT&T ?a=1&copy=2 &notaname; &"),
        ("&gt; theirs\nmine\n  > theirs too\n3 > 2", "mine\n3 > 2"),
        ("> theirs\r\nmine\r\nmore\rstill", "mine\nmore\nstill"),
        (">!a spoiler!< is mine", ">!a spoiler!< is mine"),
        ("a\0b \ud800 c", "ab \ufffd c"),
        ("ask u/Some-One, /u/two\\_parts or U/third", "ask u/[USER], /u/[USER] or U/[USER]"),
        ("reddit.com/user/someone/posts r/u_someone", "reddit.com/user/[USER]/posts r/u_[USER]"),
        ("by _u/someone_ and *u/other*", "by _u/[USER] and *u/[USER]*"),
        ("thanks @some.one. And (@Zoë)", "thanks @[USER]. And (@[USER])"),
        ("you/me menu/items a@b.example @5pm u/[USER]", "you/me menu/items a@b.example @5pm u/[USER]"),
    ],
)
def test_cleaning(raw, expected):
    assert cleaned(raw) == expected


def test_quotes_and_mentions_stay_when_asked():
    assert cleaned("&gt; u/someone said\nno", keep_quotes=True, mask_mentions=False) == "> u/someone said\nno"


@seeded
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r")))
def test_escaped_text_comes_back_as_written(text):
    assert cleaned(html.escape(text), keep_quotes=True, mask_mentions=False) == text.strip()


@seeded
@given(st.integers(0, 450), st.sampled_from([" ", "\n\n", "\t ", "\u00a0"]))
def test_chunks_hold_every_word_once_and_only_the_last_is_short(count, gap):
    words = [f"w{number}" for number in range(count)]
    pieces = [chunk.split(" ") for chunk in chunks(gap.join(words))]
    assert [word for piece in pieces for word in piece] == words
    assert [len(piece) for piece in pieces] == [100] * (count // 100) + [count % 100] * (count % 100 > 0)


GERMAN = "Der Zug nach Hamburg hatte heute wieder zwanzig Minuten Verspätung und niemand wusste warum"
DUTCH = "Ik was in de stad en het is daar altijd druk, of je nu vroeg komt of laat, dat maakt niet uit"


@pytest.mark.parametrize(
    ("text", "languages", "expected"),
    [
        ("I think that you have left your umbrella there", "en", "too_short"),
        ("I think that you have left your umbrella there again", "en", None),
        ("Council approves funding for seven new bridges across northern river valley", "en", None),
        (GERMAN, "en", "language"),
        (DUTCH, "en", "language"),
        (f"{GERMAN} {GERMAN} {GERMAN} you know what", "en", "language"),
        (GERMAN + " \x07\x85\uffff", "English, de", None),
        (GERMAN, "any", None),
        ("I think that you have left your umbrella there again", "german", "language"),
    ],
)
def test_filter(text, languages, expected):
    assert Filter(10, language_codes(languages)).exclusion(text, text.split()) == expected


@seeded
@given(st.text(st.characters(exclude_categories=["Cs"])))
def test_no_text_makes_the_language_filter_fail(text):
    assert Filter(0).exclusion(text, text.split()) in (None, "language")


def test_an_unknown_language_is_refused():
    with pytest.raises(ExtremismError, match="Unknown language 'elvish'"):
        language_codes("en,elvish")
