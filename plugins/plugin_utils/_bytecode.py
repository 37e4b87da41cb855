"""Importing this lets Python cache the collection's bytecode. Ansible would compile all of it on every run."""

import sys
from collections.abc import Sequence
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader

_OURS = f"{__name__.rpartition('.plugin_utils')[0]}.module_utils."


class _CachingFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not name.startswith(_OURS) or not path:
            return None
        spec = FileFinder(path[0], (SourceFileLoader, [".py"])).find_spec(name)
        return spec if spec and spec.loader else None  # a directory is left to Ansible


sys.meta_path.insert(0, _CachingFinder())
