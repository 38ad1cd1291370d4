"""Each paper, ablation and default as a choice of parts. Importing this package imports no torch."""

import difflib
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tailrex.data.tables import PathArg
from tailrex.errors import InputError
from tailrex.systems.settings import Preset

DEFAULT = "fast"
"""Of `train`."""
FOR_ENGLISH = "accurate"
"""The default of `run`, and what `general` is the start of."""


@cache
def built_in() -> dict[str, Preset]:
    presets: dict[str, Preset] = {}
    for name, settings in tomllib.loads(resources.files(__name__).joinpath("presets.toml").read_text("utf-8")).items():
        presets[name] = changed(presets[settings.pop("base")] if "base" in settings else Preset(), settings)
    return presets


def find(preset: PathArg | Preset) -> Preset:
    """A preset by name, or from a TOML file of settings with an optional `base`."""
    if isinstance(preset, Preset):
        return preset
    if Path(preset).suffix.lower() != ".toml":
        return _named(str(preset))
    try:
        settings = tomllib.loads(Path(preset).read_text("utf-8-sig"))
        return changed(_named(str(settings.pop("base"))) if "base" in settings else Preset(), settings)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"not TOML: {error}", 'Write one setting a line, as in encoder = "cnn".', file=preset
        ) from None
    except FileNotFoundError:
        raise InputError("there is no such file", "Give a TOML file or the name of a preset.", file=preset) from None
    except InputError as error:
        raise InputError(error.cause, error.remedy, file=preset) from None


def resolve(preset: PathArg | Preset, settings: Mapping[str, Any] | None = None, encoder: object = None) -> Preset:
    """A preset with changes. `encoder` is the name of a pretrained transformer, or makes a user's own encoder."""
    chosen = changed(find(preset), settings or {})
    if callable(encoder):
        if chosen.reader == "document":
            raise InputError("this preset takes a pretrained encoder, not one of your own", "Use the preset fast.")
        return changed(chosen, {"encoder": "custom"})
    if encoder is not None and not chosen.takes_encoder:
        raise InputError("--encoder names a transformer, which this preset does not use", "Add --preset accurate.")
    return chosen if encoder is None else changed(chosen, {"transformer": str(encoder)})


def changed(preset: Preset, settings: Mapping[str, Any]) -> Preset:
    try:
        return Preset.model_validate(preset.model_dump() | dict(settings))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        name = str(error["loc"][0]) if error["loc"] else ""
        if error["type"] == "extra_forbidden":
            raise InputError(f"there is no setting {name!r}", _suggest(name, Preset.model_fields)) from None
        cause = f"{name} = {error['input']!r}: {error['msg']}" if name else error["msg"].removeprefix("Value error, ")
        raise InputError(cause, "`tailrex presets --settings` lists the settings.") from None


def _named(name: str) -> Preset:
    if name not in built_in():
        raise InputError(f"there is no preset {name!r}", _suggest(name, built_in()))
    return built_in()[name]


def _suggest(name: str, known: Mapping[str, Any]) -> str:
    nearest = difflib.get_close_matches(name.lower(), known, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from {', '.join(known)}."
