"""Cleaning, filters and chunks. Nothing here reads or writes."""

from extremism.text.chunking import chunks
from extremism.text.cleaning import clean

__all__ = ["chunks", "clean"]
