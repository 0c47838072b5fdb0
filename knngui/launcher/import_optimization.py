"""Disables import-time work that the GUI does not need. Imports are most of the launch time."""

import builtins
import gc
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any


@contextmanager
def optimize_imports() -> Iterator[None]:
    """Speed up the imports inside the `with` block. Only the frozen heap outlasts it."""
    with (
        _pause_garbage_collector(),
        _skip_pyside_source_scans(),
        # These only attach docstrings to compiled functions, which `python -OO` also omits.
        _stub_module("numpy._core._add_newdocs"),
        _stub_module("numpy._core._add_newdocs_scalars"),
        # pyparsing imports unittest for its test helpers.
        _stub_module("pyparsing.testing", pyparsing_test=None),
        # matplotlib needs the glyph list only for TeX. The PDF backend imports it again.
        _stub_module("fontTools.agl"),
        _skip_artist_docstrings(),
        # matplotlib imports its 3D toolkit only to register that projection.
        _stub_module("mpl_toolkits.mplot3d", Axes3D=None),
        # pyarrow.compute parses some 300 docstrings only to compose its own.
        _stub_module("pyarrow.vendored.docscrape", NumpyDocString=lambda _: {"Parameters": []}),
    ):
        yield


@contextmanager
def _pause_garbage_collector() -> Iterator[None]:
    """Imports allocate many objects and free none, so a collection among them finds nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # Later collections would traverse the libraries' objects and stall the GUI thread.
        gc.freeze()
        if was_enabled:
            gc.enable()


def _skip_pyside_source_scans() -> AbstractContextManager[None]:
    """PySide's import hook reads every later module's source, for the unused `__feature__`."""
    import_module("PySide6.QtCore")
    original_import = getattr(builtins, "__orig_import__", builtins.__import__)
    return _patch_attribute(builtins, "__import__", original_import)


@contextmanager
def _skip_artist_docstrings() -> Iterator[None]:
    """Two fifths of matplotlib's import time goes to listing artists' properties in docstrings.

    One of the patched hooks is private. If it is renamed, the launch is only slower.
    """
    from matplotlib import artist

    skip_signature: Any = classmethod(lambda _: None)
    with (
        _patch_attribute(artist.Artist, "_update_set_signature_and_docstring", skip_signature),
        _patch_attribute(artist, "kwdoc", lambda _: ""),
    ):
        yield


@contextmanager
def _stub_module(name: str, **attributes: object) -> Iterator[None]:
    """Make `import name` give a module with only `attributes`, unless it is imported already."""
    stub = ModuleType(name)
    vars(stub).update(attributes)
    sys.modules.setdefault(name, stub)
    try:
        yield
    finally:
        if sys.modules[name] is stub:
            del sys.modules[name]


@contextmanager
def _patch_attribute(target: object, name: str, replacement: object) -> Iterator[None]:
    original = vars(target).get(name)
    setattr(target, name, replacement)
    try:
        yield
    finally:
        setattr(target, name, original)
