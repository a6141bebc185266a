"""The panel under Plugins: whether OpenCL works, why not, and what can be done from here."""

from __future__ import annotations

import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable

from qtpy.QtCore import QSizeF, Qt, QTimer
from qtpy.QtGui import QTextOption
from qtpy.QtWidgets import (
    QApplication,
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QTextEdit,
    QVBoxLayout,
    QWidget,
)

import _clresolve_hook
from _clresolve_hook import launch

from .. import Cancelled, Error, Finding, Fix, Progress, Report, fix, install, use
from .._program import followed_prefix, run
from .._report import advice, printable, problems, users
from .failure import Failure, explain, last_failure
from .task import Task

VERDICTS = {
    "ready": "✓ OpenCL works.",
    "degraded": "! Some plugins run without OpenCL.",
    "needs-run": "! OpenCL works only if napari is started with “clresolve run”.",
    "incomplete": "✗ A plugin lacks a Python package.",
    "unknown": "? It is not known whether OpenCL works.",
    "failed": "✗ OpenCL, or a plugin that uses it, does not work.",
}
OFF = "OpenCL is switched off."
STEPS = {
    "probe": "Looking at the drivers",
    "resolve": "Choosing builds",
    "lock": "Waiting for another install",
    "download": "Fetching",
    "unpack": "Unpacking",
    "selftest": "Testing",
    "prove": "Computing with",
    "trial": "Trying a fix:",
}
ERROR_POLL_MILLISECONDS = 500
RESTART = "Restart napari for this to take effect."


@dataclass(frozen=True)
class Overview:
    """What the panel shows."""

    report: Report
    choice: str
    failure: Failure | None = None


def check_everything(task: Task, **options: Any) -> Report:
    """Check the plugins of the prefix that names this environment, or else the machine. Both list the software here."""
    has_plugins = bool(followed_prefix() and run("list", (), {}).plugins)
    return run("check", (), options if has_plugins else {"prefix": None, **options}, cancel=task.cancel)


def look(task: Task) -> Overview:
    return Overview(check_everything(task), use().choice or "auto")


def repair(task: Task) -> bool:
    """Make the repairs, then choose the builds again, which also restores deleted files."""
    changed = fix(progress=task.report, cancel=task.cancel).changed
    return bool(followed_prefix() and install(progress=task.report, cancel=task.cancel).changed) or bool(changed)


def install_driver(task: Task) -> bool:
    # The default prefix may hold another application's plugins, and must go on naming that application.
    options: dict[str, Any] = {"app": None} if not followed_prefix() and run("list", (), {}).plugins else {}
    report = run("install", (), {"with-runtime": True, **options}, progress=task.report, cancel=task.cancel)
    if not report.ok:
        raise Error(report)
    return bool(report.changed)


def bug_report(task: Task) -> str:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "report.md")
        report = check_everything(task, **{"bug-report": file})
        if not file.exists():
            raise Error(report)
        return file.read_text(encoding="utf-8")


def opencl_may_be_loaded() -> bool:
    watcher = _clresolve_hook.watcher()
    return bool(launch.state(watcher).asked) or not watcher.modules.isdisjoint(sys.modules)


def plain_label(style: str = "") -> QLabel:
    """Return a label that shows plain text, so that markup from a driver or a manifest is not rendered."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setWordWrap(True)
    label.setStyleSheet(style)
    return label


def show(label: QLabel, *lines: str) -> None:
    label.setText("\n".join(map(printable, lines)))
    label.setVisible(any(lines))


def copy(text: str) -> None:
    if clipboard := QApplication.clipboard():
        clipboard.setText(text)


class Panel(QWidget):
    """Shows the program's verdict, and runs its commands."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.task: Task | None = None
        self._fix: Fix | None = None
        self._fix_button: QPushButton | None = None
        self._explained: Failure | None = None

        self.verdict = plain_label("font-weight: bold")
        self.users = plain_label()
        self.details = QTextEdit()
        self.details.setReadOnly(True)
        self.details.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        if (document := self.details.document()) and (layout := document.documentLayout()):
            layout.documentSizeChanged.connect(self._fit_details)
        self.copy_fix = self._button("Copy the fix", self._copy_fix)
        self.apply_fix = self._button("", self._apply_fix)
        self.choice = QComboBox()
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.choice.activated.connect(self._choose)
        self.check_again = self._button("Check again", self._check_again)
        self.repair = self._button("Repair", lambda: self._change("Repairing", repair, "There was nothing to repair."))
        self.install_driver = self._button(
            "Install a CPU driver", lambda: self._change("Installing a CPU driver", install_driver, "No CPU driver is needed.")
        )
        self.copy_report = self._button("Copy a bug report", lambda: self._start("Writing", bug_report, self._copy_report))
        self.step = plain_label()
        self.progress = QProgressBar()
        self.cancel = self._button("Cancel", self._cancel)
        self.outcome = plain_label()
        self.restart = plain_label("font-weight: bold")

        self._lay_out()
        for hidden in (self.users, self.details, self.apply_fix, self.copy_fix, self.outcome, self.restart):
            hidden.hide()
        # napari tells of an error in whichever thread met it, so the panel asks instead.
        self._errors = QTimer(self)
        self._errors.timeout.connect(self._explain_new_failure)
        self._errors.start(ERROR_POLL_MILLISECONDS)
        if not self._explain_new_failure():
            self._refresh()

    def _button(self, text: str, action: Callable[[], None]) -> QPushButton:
        button = QPushButton(text)
        button.clicked.connect(lambda: action())
        return button

    def _fit_details(self, text: QSizeF) -> None:
        """Keep the fix's button right under the cause."""
        self.details.setMaximumHeight(int(text.height()) + 2 * self.details.frameWidth() + 2)

    def _arrange_buttons(self) -> None:
        """Leave out the one that stands beside the cause."""
        buttons = (self.repair, self.install_driver, self.check_again, self.copy_report)
        for i, button in enumerate(button for button in buttons if button is not self._fix_button):
            self._actions.addWidget(button, i // 2, i % 2)
        for button in buttons:
            button.setHidden(button is self._fix_button)

    def _lay_out(self) -> None:
        choice, self._actions, work = QHBoxLayout(), QGridLayout(), QHBoxLayout()
        choice.addWidget(QLabel("Device"))
        choice.addWidget(self.choice, 1)
        work.addWidget(self.progress, 1)
        work.addWidget(self.cancel)
        column = QVBoxLayout(self)
        column.addWidget(self.verdict)
        column.addWidget(self.details, 10)
        column.addWidget(self.apply_fix)
        column.addWidget(self.copy_fix)
        column.addWidget(self.users)
        column.addLayout(choice)
        column.addLayout(self._actions)
        column.addWidget(self.step)
        column.addLayout(work)
        column.addWidget(self.outcome)
        column.addWidget(self.restart)
        column.addStretch(1)
        self._arrange_buttons()

    def _start(self, doing: str, work: Callable[[Task], Any], done: Callable[[Any], None]) -> None:
        def end(result: Any, error: Exception | None) -> None:
            self._set_task(None)
            if error is None:
                done(result)
                return
            if isinstance(error, Cancelled):
                show(self.outcome, "Cancelled.")
            elif isinstance(error, Error):
                show(self.outcome, "That did not work.", *advice(problems(error.report)[:3]))
            else:
                show(self.outcome, f"That did not work: {error}")
            if work is look:
                show(self.verdict, VERDICTS["unknown"])
            else:  # Part of the work may have been done.
                self._refresh()

        self._set_task(Task(self, work, self._advance, end))
        self.progress.setRange(0, 0)
        show(self.step, doing + "…")

    def _set_task(self, task: Task | None) -> None:
        self.task = task
        for control in (self.choice, self.apply_fix, self.check_again, self.repair, self.install_driver, self.copy_report):
            control.setEnabled(task is None)
        for part in (self.step, self.progress, self.cancel):
            part.setVisible(task is not None)

    def _advance(self, event: Progress) -> None:
        if event.kind in STEPS:
            show(self.step, f"{STEPS[event.kind]} {event.name}".strip() + "…")
            self.progress.setRange(0, 100 if event.total else 0)
            self.progress.setValue(100 * event.done // max(event.total, 1))

    def _cancel(self) -> None:
        if self.task:
            self.task.cancel.set()

    def _check_again(self) -> None:
        show(self.outcome)
        self._refresh()

    def _refresh(self) -> None:
        self._start("Checking", look, self._show)

    def _explain_new_failure(self) -> bool:
        failure = last_failure()
        if self.task or failure is None or failure == self._explained:
            return False
        self._explained = failure
        self._start(
            "Looking for the cause", lambda task: Overview(explain(failure, task), use().choice or "auto", failure), self._show
        )
        return True

    def _show(self, overview: Overview) -> None:
        report, off = overview.report, overview.choice == "none"
        if overview.failure and not off:
            show(self.verdict, "✗ An OpenCL call has failed.", overview.failure.message)
        else:
            show(self.verdict, OFF if off else VERDICTS.get(report.status, report.status))
        rows = [] if off else users(report)
        if len(rows) > 1 and len({outcome for _, outcome in rows}) == 1:
            rows = [(", ".join(title for title, _ in rows), rows[0][1])]
        show(self.users, *(f"{title}: {outcome}" for title, outcome in rows))
        self._show_findings([] if off else problems(report))
        self.choice.clear()
        self.choice.addItem("Automatic", "auto")
        for device in report.devices:
            if device.usable:
                self.choice.addItem(printable(f"{device.name} ({device.id})"), device.id)
        self.choice.addItem("Off", "none")
        if self.choice.findData(overview.choice) < 0:
            self.choice.addItem(printable(overview.choice), overview.choice)
        self.choice.setCurrentIndex(self.choice.findData(overview.choice))

    def _show_findings(self, findings: list[Finding]) -> None:
        # What the panel can do itself is offered as a button, not as a command.
        own = {"with-runtime": self.install_driver, "repair": self.repair, "reinstall": self.repair}
        kinds = [fix.kind for finding in findings[:1] for fix in finding.fixes]
        self._fix_button = next((own[kind] for kind in kinds if kind in own), None)
        self.apply_fix.setText(self._fix_button.text() if self._fix_button else "")
        self.apply_fix.setVisible(self._fix_button is not None)
        self._arrange_buttons()
        by_button = [kind for kind, button in own.items() if button is self._fix_button]
        findings = [replace(f, fixes=[]) if f.fixes and f.fixes[0].kind in by_button else f for f in findings]
        self._fix = next((finding.fixes[0] for finding in findings if finding.fixes), None)
        self.details.setPlainText("\n".join(map(printable, advice(findings))))
        self.details.setVisible(bool(findings))
        self.copy_fix.setVisible(self._fix is not None)

    def _apply_fix(self) -> None:
        if self._fix_button:
            self._fix_button.click()

    def _copy_fix(self) -> None:
        if self._fix:
            copy("\n".join(map(printable, self._fix.commands or [self._fix.summary])))
            show(self.outcome, "Copied the fix.")

    def _copy_report(self, text: str) -> None:
        copy(text)
        show(self.outcome, "Copied a bug report, with no personal details.")

    def _choose(self) -> None:
        choice = self.choice.currentData()
        self._change("Storing the choice", lambda _: bool(use(choice).changed), "")

    def _change(self, doing: str, work: Callable[[Task], bool], unchanged: str) -> None:
        def done(changed: bool) -> None:
            show(self.outcome, "Done." if changed else unchanged)
            # A loader looks for drivers only once, and Python for plugins only at its start.
            if changed and (opencl_may_be_loaded() or work is repair):
                show(self.restart, RESTART)
            self._refresh()

        show(self.outcome)
        self._start(doing, work, done)
