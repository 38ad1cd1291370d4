"""The systems that score a pair from all of its sentences together: those of the papers, and `fast`."""
