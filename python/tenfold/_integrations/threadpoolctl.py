"""Shows the thread pool to threadpoolctl, whichever of the two is imported first.

Importing it from here would take time, and it sets environment variables as it loads.
"""

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from tenfold import _core

_NAME = "threadpoolctl"


def register_now_or_on_import() -> None:
    if (module := sys.modules.get(_NAME)) is not None:
        _register(module)
    else:
        sys.meta_path.insert(0, _Watcher())


def _register(threadpoolctl: Any) -> None:
    if not hasattr(threadpoolctl, "register"):  # before version 3.2
        return

    class Controller(threadpoolctl.LibController):  # type: ignore[misc]
        user_api = internal_api = "tenfold"
        filename_prefixes = ("_core",)
        check_symbols = ("tenfold_python_extension",)

        def get_num_threads(self) -> int:
            return _core.get_num_threads()

        def set_num_threads(self, num_threads: int) -> None:
            _core.set_num_threads(max(num_threads, 1))

        def get_version(self) -> str:
            return _core.__version__

    threadpoolctl.register(Controller)


class _Watcher:
    """A finder that leaves the finding to the others, and follows their loader with `_register`."""

    def __init__(self) -> None:
        self._finding = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != _NAME or self._finding:
            return None
        self._finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._finding = False
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._loader
        if module.__spec__ is not None:
            module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _register(module)
