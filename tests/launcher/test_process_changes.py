"""Only the launcher changes process-wide state, and its private hooks still exist."""

import subprocess
import sys

PRELUDE = """
import builtins, gc, sys, threading
import pyarrow
from matplotlib import artist
from PySide6.QtWidgets import QApplication

def get_process_state():
    return (
        builtins.__import__, gc.isenabled(), gc.get_freeze_count(), sys.getswitchinterval(),
        sys.excepthook, threading.excepthook, pyarrow.default_memory_pool().backend_name,
        artist.kwdoc,
    )
"""


def run_script(script, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_open_window_leaves_host_process_unchanged(tmp_path, monkeypatch):
    script = """
application = QApplication([])
state = get_process_state()
from knngui.ui import open_window
window = open_window()
while window.property("busy"):
    application.processEvents()
window.close()
from matplotlib.lines import Line2D
print(get_process_state() == state, "linewidth" in Line2D.set.__doc__)
"""
    assert run_script(PRELUDE + script, tmp_path, monkeypatch) == "True True"


def test_optimize_imports_patches_existing_hooks_and_restores_them(tmp_path, monkeypatch):
    script = """
from knngui.launcher.import_optimization import optimize_imports
hook = vars(artist.Artist)["_update_set_signature_and_docstring"]
pyside_import = builtins.__import__
with optimize_imports():
    print(builtins.__import__ is not pyside_import, gc.isenabled())
    from matplotlib.lines import Line2D
print("linewidth" in (Line2D.set.__doc__ or ""), gc.isenabled(), gc.get_freeze_count() > 0)
print(builtins.__import__ is pyside_import, hook in vars(artist.Artist).values())
"""
    output = run_script(PRELUDE + script, tmp_path, monkeypatch)
    assert output.splitlines() == ["True False", "False True True", "True True"]


def test_launcher_skips_unused_library_modules(tmp_path, monkeypatch):
    script = """
import sys
from knngui.launcher import application
import pyarrow.compute
print(pyarrow.compute.docscrape.NumpyDocString(""), "mpl_toolkits.mplot3d.art3d" in sys.modules)
"""
    assert run_script(script, tmp_path, monkeypatch) == "{'Parameters': []} False"


def test_plots_export_and_trees_load_after_optimized_imports(tmp_path, monkeypatch):
    script = """
import sys
from knngui.launcher import application
print({"unittest", "fontTools.agl", "numpy._core._add_newdocs"} & sys.modules.keys())
from scipy.spatial import cKDTree
from knngui.analysis import Dataset, Model, Settings
from knngui.data import read_table
from knngui.export.image import render_map
model = Model.fit(Dataset.from_table(read_table("sample:films")), Settings())
print([render_map(model, None, name)[:4] for name in ("png", "svg", "pdf")])
print(cKDTree([[0.0], [2.0]]).query([1.5])[1])
"""
    output = run_script(script, tmp_path, monkeypatch)
    assert output.splitlines() == ["set()", str([b"\x89PNG", b"<?xm", b"%PDF"]), "1"]


def test_file_open_event_opens_table_on_macos(tmp_path, monkeypatch, cases):
    script = f"""
import sys
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication
from knngui.launcher import application

def send_event_and_wait(app):
    (window,) = (widget for widget in app.topLevelWidgets() if widget.inherits("QMainWindow"))
    app.sendEvent(app, QFileOpenEvent({str(cases / "tables" / "money.csv")!r}))
    while window.property("busy"):
        app.processEvents()
    print(window.windowTitle())
    return 0

application.MacApplication.exec = send_event_and_wait
application.sys = type("sys", (), {{"platform": "darwin", "argv": ["knngui"]}})
application.run_application(None)
"""
    assert "money.csv" in run_script(script, tmp_path, monkeypatch)
