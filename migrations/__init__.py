"""What runs once in a study: extension, tables, indexes."""
