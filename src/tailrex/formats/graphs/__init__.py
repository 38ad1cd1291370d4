"""Graphs in other forms than a table of facts."""
