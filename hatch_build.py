"""Builds the editable install.

The usual kind puts the checkout on `sys.path`, where its `data` and `pipeline` would meet a user's
own. This one installs a package that hands over to the checkout's.
"""

import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class EditableHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            self.scratch = tempfile.TemporaryDirectory()
            launcher = str(Path(self.root, "streamcut", "launcher.py"))
            stand_in = Path(self.scratch.name, "__init__.py")
            stand_in.write_text(f"import runpy\n\nrunpy.run_path({launcher!a})\n")
            build_data["force_include_editable"] = {str(stand_in): "streamcut/__init__.py"}
