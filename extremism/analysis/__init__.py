"""The paper's analyses from end to end: read from the store, run the statistics, and lay out the tables."""
