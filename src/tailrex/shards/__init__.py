"""Data that need not fit in memory, and the engines that run a stage over its shards. Imports no torch."""
