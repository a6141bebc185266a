"""Check OpenCL needs against this machine, and install what will run.

Each call runs the clresolve program and returns its JSON as typed values. It acts on this Python environment,
and on the prefix that names this environment or else the default prefix.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from threading import Event

import _clresolve_hook
from _clresolve_hook import launch as _launch
from _clresolve_hook.launch import OpenCLWarning

from ._program import Cancelled, Error, Listener, StrPath, find_binary, run, run_command
from ._report import Device, Finding, Fix, Plugin, Process, Progress, Repair, Report, Software, Trace

__all__ = [
    "Cancelled",
    "Device",
    "Error",
    "Finding",
    "Fix",
    "OpenCLWarning",
    "Plugin",
    "Process",
    "Progress",
    "Repair",
    "Report",
    "Software",
    "Trace",
    "activate",
    "check",
    "devices",
    "find_binary",
    "fix",
    "install",
    "trace",
    "use",
]


def check(
    *names: StrPath,
    prove: bool = False,
    quick: bool = False,
    opencl: str | None = None,
    double: bool = False,
    device_type: str | None = None,
    index: StrPath | Iterable[StrPath] = (),
    bug_report: StrPath | None = None,
    prefix: StrPath | None = None,
    progress: Listener | None = None,
    cancel: Event | None = None,
) -> Report:
    """Say whether the named software or plugins would work, or with no name whether OpenCL does.

    A "no" is an answer and not an exception: see the report's `ok` and `status`.
    """
    options = {"prove": prove, "quick": quick, "opencl": opencl, "double": double, "device-type": device_type}
    return run("check", names, {**options, "index": index, "bug-report": bug_report}, prefix, progress, cancel)


def trace(
    *command: StrPath | Iterable[StrPath],
    rerun: bool = False,
    duration: float | None = None,
    bug_report: StrPath | None = None,
    cancel: Event | None = None,
) -> Report:
    """Run a command, given as words or as one list, and say whether it computed with OpenCL, and if not, why.

    A first word that ends in ".py" is run by this Python. `duration` ends the command after that many seconds.
    Raises `Error` only if the command cannot be started.
    """
    words = [word for part in command for word in ([part] if isinstance(part, (str, os.PathLike)) else part)]
    if words and os.fspath(words[0]).endswith(".py"):
        words.insert(0, sys.executable)
    report = run_command(words, {"rerun": rerun, "for": f"{duration:f}s" if duration else None, "bug-report": bug_report}, cancel)
    if report.trace is None:
        raise Error(report)
    return report


def devices(*, prefix: StrPath | None = None) -> list[Device]:
    """List every device found, whether or not this environment can use it."""
    return _succeeded(run("probe", (), {}, prefix)).devices


def install(
    *plugins: StrPath,
    index: StrPath | Iterable[StrPath] = (),
    trust: StrPath | Iterable[StrPath] = (),
    host: str | Iterable[str] = (),
    lock: StrPath | None = None,
    with_runtime: bool = False,
    offline: bool = False,
    prefix: StrPath | None = None,
    progress: Listener | None = None,
    cancel: Event | None = None,
) -> Report:
    """Install plugins for this environment, all or nothing. Raises `Error` if that is refused.

    Python finds new plugins at its next start.
    """
    options = {"index": index, "trust": trust, "host": host, "lock": lock, "with-runtime": with_runtime, "offline": offline}
    return _succeeded(run("install", plugins, options, prefix, progress, cancel))


def use(choice: str | Device | None = None, *, only: bool = False, prefix: StrPath | None = None) -> Report:
    """Store the choice: a device or its id, "auto" or "none". With no argument, report it as `choice`.

    It applies to programs that have not yet imported an OpenCL user.
    """
    words = [] if choice is None else [choice.id if isinstance(choice, Device) else choice]
    return _succeeded(run("use", words, {"only": only}, prefix))


def fix(
    *,
    dry_run: bool = False,
    undo: bool = False,
    prefix: StrPath | None = None,
    progress: Listener | None = None,
    cancel: Event | None = None,
) -> Report:
    """Make the repairs to this environment that need no root, or only list them, or take them back."""
    if dry_run and undo:
        raise ValueError("undo has no dry run")
    return _succeeded(run("fix", (), {"yes": not (dry_run or undo), "undo": undo}, prefix, progress, cancel))


def activate(name: str = "pyopencl") -> Report:
    """Apply the launch environment for that software to this process now, as the start-up hook would.

    Call it before the first OpenCL call: the loader reads its variables only once.
    """
    watcher = _clresolve_hook.watcher()
    report = run("env", (), {"for": name})
    with _launch.state(watcher).lock:
        _launch.enter(watcher, name)
    return report


def _succeeded(report: Report) -> Report:
    if not report.ok:
        raise Error(report)
    return report
