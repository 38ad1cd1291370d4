"""Output that appears whole or not at all, and never replaces what is not ours."""

from tailrex.storage.outputs import OutputFile, OutputFolder, WholeFolder
from tailrex.storage.ownership import cache_folder, checksum, outputs_in
from tailrex.storage.scratch import folder_near, new_file, temporary_folder, work_folder, write_json

__all__ = [
    "OutputFile",
    "OutputFolder",
    "WholeFolder",
    "cache_folder",
    "checksum",
    "folder_near",
    "new_file",
    "outputs_in",
    "temporary_folder",
    "work_folder",
    "write_json",
]
