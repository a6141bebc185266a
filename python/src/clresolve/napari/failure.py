"""Finds the OpenCL error that napari last reported, and its cause."""

from __future__ import annotations

import dataclasses
import os
import re
import traceback
from dataclasses import dataclass

from napari.utils.notifications import notification_manager

import _clresolve_hook

from .. import Finding, Fix, Report, check
from .._program import run
from .task import Task

OPENCL_WORDS = re.compile(r"\bcl[A-Z]\w+|\bCL_[A-Z]|OpenCL")


@dataclass(frozen=True)
class Failure:
    """An error from OpenCL, and the outermost OpenCL software that it passed through."""

    message: str
    module: str


def last_failure() -> Failure | None:
    watcher = _clresolve_hook.watcher()
    for record in reversed(notification_manager.records):
        error: BaseException | None = getattr(record, "exception", None)
        if error is None:
            continue
        # A compiled binding has no frame, so only its error's class names it.
        names = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)] + [
            type(error).__module__
        ]
        modules = [module for name in names if (module := name.partition(".")[0]) in watcher.modules - watcher.plugin_modules]
        if modules and OPENCL_WORDS.search(str(error)):
            return Failure(str(error).strip().splitlines()[0], modules[0])
    return None


def explain(failure: Failure, task: Task) -> Report:
    """Look at this process as it is, and then have the software compute under watch. The first to fail has the cause."""
    report = run("check", (), {"pid": str(os.getpid()), "app": None, "prefix": None}, cancel=task.cancel)
    if report.status != "failed":
        report = check(failure.module, prove=True, progress=task.report, cancel=task.cancel)
    if report.status in ("failed", "needs-run"):
        return report
    fix = Fix("start napari under watch, repeat what failed, and close it", "investigate", ["clresolve trace -- napari"])
    summary = f"{failure.module} computes here" if report.ok else f"No fault was found with {failure.module}"
    own = Finding(
        "call-failed", "error", summary + ", so the cause lies in the plugin's own kernel or in the size of its data.", [], [fix]
    )
    return dataclasses.replace(report, ok=False, status="failed", findings=[own, *report.findings])
