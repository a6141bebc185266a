"""The panel in real napari, with the real program."""

import fcntl
import re
import sys
import tempfile
from pathlib import Path

import pytest
from rig import COMPUTE, COMPUTED, cli, modules, publish, python, tool

modules("napari", "napari_plugin_manager", "pytestqt")

from qtpy.QtCore import Qt, QTimer  # noqa: E402
from qtpy.QtWidgets import QApplication, QLabel  # noqa: E402

import _clresolve_hook  # noqa: E402
from clresolve.napari.panel import Panel  # noqa: E402

PATIENCE = 300_000


@pytest.fixture
def settle(qtbot):
    def wait(panel):
        qtbot.waitUntil(lambda: panel.task is None, timeout=PATIENCE)
        return panel

    return wait


@pytest.fixture
def open_panel(qtbot, settle):
    def show():
        panel = Panel()
        qtbot.addWidget(panel)
        panel.show()
        return settle(panel)

    return show


@pytest.fixture
def prefix():
    """Lies inside the environment, as in a bundle. In a venv, pip uninstalls from nowhere else."""
    with tempfile.TemporaryDirectory(dir=sys.prefix) as folder:
        yield Path(folder)


@pytest.fixture
def install(monkeypatch, prefix):
    """Install into a prefix that this process follows, as it would after a restart."""

    def call(*arguments):
        monkeypatch.setattr(_clresolve_hook.watcher(), "prefix", str(prefix))
        return cli("install", *arguments, "--prefix", prefix, "--app", sys.prefix)

    return call


def choose(panel, text):
    index = panel.choice.findText(text, Qt.MatchFlag.MatchContains)
    panel.choice.setCurrentIndex(index)
    panel.choice.activated.emit(index)


def test_it_opens_from_naparis_plugins_menu(machine, qtbot, settle):
    import napari

    machine.pocl()
    viewer = napari.Viewer(show=False)
    try:
        (action,) = [action for action in viewer.window.plugins_menu.actions() if "OpenCL" in action.text()]
        action.trigger()
        panel = settle(viewer.window._qt_window.findChild(Panel))
        assert panel.verdict.text() == "✓ OpenCL works."
        assert "pyopencl" in panel.users.text()
        assert "(pocl-cpu)" in panel.users.text()
    finally:
        viewer.close()


def test_it_gives_the_cause_the_fix_and_a_bug_report(open_panel, settle):
    panel = open_panel()
    findings = cli("check", "--app", sys.prefix, code=3)["findings"]
    finding = next(finding for finding in findings if finding["code"] != "need-unmet")
    assert panel.verdict.text().startswith("✗")
    assert finding["summary"] in panel.details.toPlainText()
    assert findings[0]["summary"] not in panel.details.toPlainText()  # The verdict has said that.
    panel.copy_fix.click()
    assert QApplication.clipboard().text() == "\n".join(finding["fixes"][0]["commands"] or [finding["fixes"][0]["summary"]])
    panel.copy_report.click()
    settle(panel)
    assert finding["code"] in QApplication.clipboard().text()


def test_a_choice_is_stored_and_asks_for_a_restart_only_once_opencl_is_loaded(machine, open_panel, settle, monkeypatch):
    machine.fake("odd", device="<b>Bold</b>")
    panel = open_panel()
    assert "<b>Bold</b>" in panel.users.text()
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in panel.findChildren(QLabel) if "<b>" in label.text())
    choose(panel, "<b>Bold</b>")
    settle(panel)
    assert cli("use")["choice"] == cli("probe")["devices"][0]["id"]
    assert not panel.restart.isVisible()

    monkeypatch.setitem(sys.modules, "pyopencl", sys)
    choose(panel, "Off")
    settle(panel)
    assert (cli("use")["choice"], panel.verdict.text(), panel.choice.count()) == ("none", "OpenCL is switched off.", 3)
    assert panel.restart.isVisible()


def test_the_window_stays_alive_while_a_driver_hangs(machine, qtbot, settle):
    loads = machine.root / "loads"
    machine.fake("stuck", fault="hang", log=loads)
    panel = Panel()
    qtbot.addWidget(panel)
    qtbot.waitUntil(loads.exists, timeout=PATIENCE)
    QTimer.singleShot(0, panel.cancel.click)
    assert settle(panel).outcome.text() == "Cancelled."
    assert panel.check_again.isEnabled()


def test_closing_it_stops_the_program(machine, qtbot):
    loads = machine.root / "loads"
    machine.fake("stuck", fault="hang", log=loads)
    panel = Panel()
    task = panel.task
    qtbot.waitUntil(loads.exists, timeout=PATIENCE)
    panel.deleteLater()
    qtbot.waitUntil(task.cancel.is_set, timeout=PATIENCE)
    qtbot.waitUntil(lambda: not any(Path("/proc", pid, "exe").exists() for pid in loads.read_text().split()), timeout=PATIENCE)


def test_it_installs_a_cpu_driver_and_can_cancel_that(machine, prefix, install, open_panel, qtbot, settle):
    library = machine.fake("packaged", type="cpu", device="Packaged CPU")
    files = {"lib/libcpu.so": library.read_bytes(), "lib/libcpu.so.conf": Path(f"{library}.conf").read_text()}
    publish("cpu", files, needs="", wheel=False, more="provides: {icd: lib/libcpu.so, version: '1.2', device: cpu}")
    install(publish("doubler", {"doubler.py": COMPUTE}), "--index", ".")
    (machine.vendors / "packaged.icd").unlink()
    panel = open_panel()
    assert re.fullmatch(r"doubler 1\.0\.0, pyopencl \S+: failed", panel.users.text())

    # The install waits for the prefix while the test holds its lock.
    with open(prefix / "clresolve-state/lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        panel.install_driver.click()
        qtbot.waitUntil(lambda: panel.step.text().startswith("Waiting"), timeout=PATIENCE)
        assert panel.progress.isVisible()
        panel.cancel.click()
        assert settle(panel).outcome.text() == "Cancelled."

    panel.install_driver.click()
    assert "doubler 1.0.0: ready, on Packaged CPU" in settle(panel).users.text()


@pytest.fixture
def press_uninstall(qtbot):
    """Do what the plugin manager's Uninstall button does with one of its tools. By itself it takes uv if there is one."""
    from napari_plugin_manager import qt_package_installer as manager
    from napari_plugin_manager.base_qt_package_installer import InstallerTools

    def press(name, tool_class):
        installer = manager.NapariInstallerQueue()
        installer.PYPI_INSTALLER_TOOL_CLASS = getattr(manager, tool_class)
        with qtbot.waitSignal(installer.allFinished, timeout=PATIENCE) as finished:
            installer.uninstall(tool=InstallerTools.PYPI, pkgs=[name])
        assert not any(finished.args[0])

    return press


def test_naparis_uninstall_button_leaves_a_plugin_alone_with_uv(machine, install, open_panel, press_uninstall):
    tool("uv")
    machine.pocl()
    install(publish("doubler", {"doubler.py": COMPUTE}))
    press_uninstall("doubler", "NapariUvInstallerTool")
    assert "doubler 1.0.0: ready" in open_panel().users.text()


def test_repair_restores_what_naparis_uninstall_button_deleted(machine, install, open_panel, press_uninstall, settle):
    machine.pocl()
    folder = Path(install(publish("doubler", {"doubler.py": COMPUTE}))["plugins"][0]["path"])
    press_uninstall("doubler", "NapariPipInstallerTool")
    assert not (folder / "doubler.py").exists()

    panel = open_panel()
    assert "doubler 1.0.0: failed" in panel.users.text()
    # Its own fix is a button beside the cause, and no command.
    assert (panel.apply_fix.text(), panel.apply_fix.isVisible(), panel.repair.isVisible()) == ("Repair", True, False)
    assert re.fullmatch(r"doubler cannot run: \S+ is missing\.", panel.details.toPlainText())
    panel.apply_fix.click()
    assert "doubler 1.0.0: ready" in settle(panel).users.text()
    assert panel.restart.isVisible()
    assert COMPUTED in python(sys.prefix, "import doubler").stdout


def test_it_gives_the_cause_of_a_plugins_failed_call(machine, open_panel, settle, qtbot, monkeypatch):
    from napari.utils.notifications import notification_manager

    def fail(message):
        try:
            exec("raise RuntimeError(message)", {"__name__": "pyopencl.array", "message": message})
        except RuntimeError as error:
            notification_manager.receive_error(type(error), error, error.__traceback__)

    monkeypatch.setattr(notification_manager, "records", [])
    machine.pocl()
    panel = open_panel()
    fail("clBuildProgram failed: BUILD_PROGRAM_FAILURE")
    qtbot.waitUntil(lambda: "clBuildProgram failed" in panel.verdict.text(), timeout=PATIENCE)
    assert "pyopencl computes here, so the cause lies in the plugin's own kernel" in panel.details.toPlainText()

    machine.fake("gpu")
    fail("clCreateCommandQueue failed: INVALID_OPERATION")
    details = open_panel().details.toPlainText()
    assert "clCreateCommandQueueWithProperties" in details
    assert "Fake GPU" in details
    assert "clresolve run --device pocl-cpu" in details
