"""Puts the commit into wheels and source distributions, so that an installed memshift can record it."""

import runpy
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CommitHook(BuildHookInterface):
    def initialize(self, version, build_data):
        self.scratch = tempfile.TemporaryDirectory()
        package = Path(self.root, "src/memshift")
        commit = runpy.run_path(str(package / "versions.py"))["commit"]()
        # An editable install asks git as it runs, and a source distribution has the file already.
        if commit and version != "editable" and not (package / "COMMIT").exists():
            file = Path(self.scratch.name, "COMMIT")
            file.write_text(commit)
            place = "memshift" if self.target_name == "wheel" else "src/memshift"
            build_data["force_include"][str(file)] = f"{place}/COMMIT"

    def finalize(self, version, build_data, artifact_path):
        self.scratch.cleanup()
