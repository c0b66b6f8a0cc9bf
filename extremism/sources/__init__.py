"""Files to post records. Nothing here touches the database."""
