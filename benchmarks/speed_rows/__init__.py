"""The rows of `speed.py`. Each is a function from a `Bench` to Markdown."""
