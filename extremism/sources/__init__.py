"""Files to post records."""
