"""From raw text to documents with their sentences, mentions and values."""
