"""The error for anything that a user can put right."""

import re
from os import PathLike

STORE = r"(s3|gs|gcs|abfss?|hdfs):/+"
"""The start of a store's URL. `Path` makes one slash of the two."""
# A password may hold a slash, but digits between a colon and a slash are a port.
_WITH_SECRETS = re.compile(r"([a-z][a-z\d+]+):/+(?:[^/?]*@|[^/?:]*:(?!\d+/)[^?@]*@)?([^?]*).*", re.DOTALL)


class InputError(ValueError):
    """A mistake in a file, a setting or an argument. The command prints it without a traceback.

    A URL as `file` loses its credentials and options.
    """

    def __init__(
        self, cause: str, remedy: str = "", *, file: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        if parts := _WITH_SECRETS.fullmatch(str(file)):
            file = "://".join(parts.groups())
        self.cause, self.remedy, self.file, self.line = cause, remedy, file, line
        place = ", ".join(str(part) for part in (file, line and f"line {line}") if part)
        super().__init__(f"{place}: " * bool(place) + cause.rstrip(".") + "." + f" {remedy}" * bool(remedy))
