"""Windows refuses to remove a file that is still mapped, or to move its folder."""

import os
from pathlib import Path

import pytest

from tailrex.shards.workspace import workspace
from tailrex.storage import work_folder


@pytest.mark.parametrize("kind", ["workspace", "work folder"])
def test_a_mapped_file_fails_no_command_and_goes_with_the_next(kind, tmp_path, monkeypatch):
    def refusing(act):
        def checked(path, *args, **options):
            if Path(path).name == "mapped" or Path(path, "mapped").exists():
                raise PermissionError(path)
            return act(path, *args, **options)

        return checked

    def command(*names):
        with workspace(tmp_path) if kind == "workspace" else work_folder(tmp_path / ".work") as place:
            for name in names:
                (getattr(place, "folder", place) / name).touch()

    with monkeypatch.context() as windows:
        for name in ("unlink", "rename"):
            windows.setattr(os, name, refusing(getattr(os, name)))
        command("mapped", "free")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["mapped"]
    command()
    assert not list(tmp_path.iterdir())
