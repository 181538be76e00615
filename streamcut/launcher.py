"""Loads the copy of Streamcut that this file belongs to, without a change to `sys.path`.

Child processes start as `python -P launcher.py -m MODULE ...`. An editable install runs this file
under another name, and gets the package alone.
"""

import runpy
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

_spec = spec_from_file_location("streamcut", Path(__file__).with_name("__init__.py"))
assert _spec is not None and _spec.loader is not None
sys.modules["streamcut"] = module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["streamcut"])

if __name__ == "__main__":
    del sys.argv[: sys.argv.index("-m") + 1]  # submitit puts -u before it
    runpy.run_module(sys.argv[0], run_name="__main__")
