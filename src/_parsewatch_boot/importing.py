"""Calling a function as soon as a module has been imported."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


class ImportWatcher:
    """A finder that finds nothing itself, and hears of what the others load."""

    def __init__(self, names: set[str], on_import: Callable[[str, ModuleType], None]) -> None:
        self._names, self._on_import = names, on_import
        self._finding: set[str] = set()

    def start(self) -> None:
        sys.meta_path.insert(0, self)
        for name in sorted(self._names & sys.modules.keys()):
            self._on_import(name, sys.modules[name])

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        # A tracer's finder asks all the others too, and so comes back here.
        if name not in self._names or name in self._finding:
            return None
        self._finding.add(name)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self._finding.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec, self._on_import)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, spec: Any, on_import: Callable[[str, ModuleType], None]) -> None:
        self._spec, self._loader, self._on_import = spec, spec.loader, on_import

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        self._on_import(self._spec.name, module)
