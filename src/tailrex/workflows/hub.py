"""Tell a folder from the shipped model and from a name on the Hugging Face Hub, and fetch the last."""

import re
from pathlib import Path

from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.extras import library
from tailrex.workflows.model_folder import FILES

_NAME = re.compile(
    r"(?P<prefix>hf://)?(?P<repo>(?P<owner>\w[\w-]*)/(?P<name>\w[\w.-]*))(@(?P<revision>\S+))?", re.ASCII
)
GENERAL = "general"


def is_general(given: object) -> bool:
    """Whether it names the shipped model. A folder of that name wins."""
    return given == GENERAL and not Path(GENERAL).is_dir()


def folder_of(given: PathArg) -> Path:
    """The folder that holds the model, which for a Hub name is in Hugging Face's cache."""
    named = _NAME.fullmatch(given) if isinstance(given, str) else None
    # A mistyped path stays on this machine where it can be told: its parent exists, or it ends as a run's model does.
    if not named or (not named["prefix"] and (Path(named["owner"]).is_dir() or named["name"] == "model")):
        return Path(given)
    hub = library("huggingface_hub", "hub", f"there is no folder {given!r}, and looking on the Hugging Face Hub")
    try:
        return Path(hub.snapshot_download(named["repo"], revision=named["revision"], allow_patterns=list(FILES)))
    except Exception as error:  # the errors of its HTTP client have no other base in every release
        cause = f"there is no folder {given!r}, and the Hub gave no such model ({type(error).__name__})"
        raise InputError(cause, "Check the name and the connection. For a private model, run: hf auth login") from error
