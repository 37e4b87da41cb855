"""The contract suite with its fixtures, on this directory's `rig`."""

import importlib

from support.rig import ROOT

for path in sorted(ROOT.glob("tests/contract/test_*.py")):
    names = vars(importlib.import_module(f"contract.{path.stem}"))
    if repeated := [name for name in names if name.startswith("test_") and name in globals()]:
        raise NameError(f"Two files of tests/contract define {repeated[0]}.")
    globals().update({name: value for name, value in names.items() if not name.startswith(("_", "@"))})
