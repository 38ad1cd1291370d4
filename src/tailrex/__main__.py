"""`python -m tailrex`, which is how torchrun starts the command."""

import os
import sys

from tailrex.cli import main

if int(os.environ.get("WORLD_SIZE", 1)) > 1 and "TORCHELASTIC_RUN_ID" in os.environ and sys.argv[1:2] != ["train"]:
    sys.exit("error: only `tailrex train` can be shared among processes. Run this command without torchrun.")
main()
