"""Models that say which facts a text states."""
