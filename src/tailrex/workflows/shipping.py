"""Stages that take a model to the workers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from tailrex.storage import temporary_folder
from tailrex.workflows.model import Model

Shipped = TypeVar("Shipped", bound=Model)


@dataclass(frozen=True)
class ModelStage(Generic[Shipped]):
    """A model goes to a worker as the files of its folder, and is loaded onto that worker's device."""

    model: Shipped
    device: str

    def __reduce__(self) -> tuple:
        with temporary_folder() as folder:
            self.model.save(Path(folder, "model"))
            files = {file.name: file.read_bytes() for file in Path(folder, "model").iterdir()}
        return _received, (type(self), files, vars(self) | {"model": None})


def _received(stage: type[ModelStage], files: dict[str, bytes], fields: dict[str, Any]) -> ModelStage:
    from tailrex.workflows.load import load  # which imports the models, and they their stages

    with temporary_folder() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        fields["model"] = load(folder, fields["device"])
    return stage(**fields)
