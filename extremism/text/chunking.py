"""The pieces of a post that are embedded."""

CHUNK_WORDS = 100


def chunks(text: str) -> list[str]:
    """Runs of 100 whitespace-separated words, joined by one space. The last may be shorter."""
    return chunks_of_words(text.split())


def chunks_of_words(words: list[str]) -> list[str]:
    """The same, for a caller that has already split the text."""
    if 0 < len(words) <= CHUNK_WORDS:
        return [" ".join(words)]
    return [" ".join(words[start : start + CHUNK_WORDS]) for start in range(0, len(words), CHUNK_WORDS)]
