"""How the weights of `general` are made. `python -m tailrex.readers.document.pretraining --help` says more."""
