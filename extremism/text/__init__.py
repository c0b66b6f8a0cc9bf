"""Cleaning, filters and chunks."""
