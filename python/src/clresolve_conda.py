"""clresolve's plugin for conda: virtual packages, a `conda doctor` check, and a line after an install.

conda imports this module for every command, so it stays outside the package and imports the rest only when needed.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Callable

from conda.auxlib import NULL
from conda.base.context import context
from conda.plugins import hookimpl, types

if TYPE_CHECKING:
    from argparse import Namespace

    from conda.models.records import PackageRecord

    from clresolve import Report

VIRTUAL_PACKAGES = ("opencl", "opencl_fp64", "opencl_gpu", "opencl_gpu_fp64")
# Every conda package that calls OpenCL or implements it depends on one of these, or is one.
LOADERS = {"ocl-icd", "khronos-opencl-icd-loader", "ocl_icd_wrapper_apple"}

# The environments whose OpenCL packages this command changes.
_changed: set[str] = set()


def _supported(kind: Any, **fields: Any) -> Any:
    """Build one of conda's plugin types from the fields that this conda knows."""
    known = getattr(kind, "__dataclass_fields__", None) or kind._fields
    return kind(**{name: value for name, value in fields.items() if name in known})


@functools.cache
def _detected() -> dict[str, Any]:
    try:
        import json
        import subprocess

        from _clresolve_hook import ask, watcher

        command = [ask.find_program(watcher()), "detect"]
        output = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30).stdout
        return dict(json.loads(output)["virtual_packages"])
    except Exception:  # A solve that does not need OpenCL must go on.
        return {}


def _version(name: str) -> Any:
    package = _detected().get("__" + name)
    return package["version"] if package else NULL


@hookimpl
def conda_virtual_packages() -> Iterator[types.CondaVirtualPackage]:
    # Before 25.11, conda takes neither a function as the version nor an override.
    if "override_entity" in getattr(types.CondaVirtualPackage, "__dataclass_fields__", ()):
        for name in VIRTUAL_PACKAGES:
            yield types.CondaVirtualPackage(name, functools.partial(_version, name), None, override_entity="version")


def _run(command: str, app: str, **options: bool) -> Report:
    from clresolve._program import run

    # Pass no prefix, so that the program finds the target environment's. The environment that conda runs in may have another.
    return run(command, (), {"app": app, "prefix": None, **options})


def _without_device(report: Report) -> list[str]:
    return [user.name for user in report.software if user.status in ("failed", "needs-run")]


def _check_health(app: str, verbose: bool) -> None:
    from clresolve._report import advice, printable, problems, users

    report = _run("check", app)
    if not report.software and not verbose:
        print("✅ No package in this environment is known to use OpenCL.\n")
        return
    works = report.ok and not _without_device(report)
    print("✅ OpenCL works in this environment." if works else "❌ OpenCL does not work in this environment.")
    lines = [f"{title}: {outcome}" for title, outcome in users(report)] + advice(problems(report))
    print(*("   " + printable(line) for line in lines), sep="\n", end="\n\n")


def _repair(app: str, args: Namespace, confirm: Callable[[str], None]) -> int:
    from clresolve._report import advice, printable, problems

    report = _run("fix", app)
    if report.repairs:
        print(*(printable(f"Would {repair.summary}.") for repair in report.repairs), sep="\n")
        confirm("Make these OpenCL repairs?")
        report = _run("fix", app, yes=True)
        print(*(printable(f"Done: {repair.summary}.") for repair in report.repairs if repair.applied), sep="\n")
    else:
        print("OpenCL: there is nothing to repair without root.")
    for line in advice(problems(report)):
        print(printable(line))
    return report.exit_code


@hookimpl
def conda_health_checks() -> Iterator[types.CondaHealthCheck]:
    yield _supported(
        types.CondaHealthCheck,
        name="opencl",
        action=_check_health,
        fixer=_repair,
        summary="Check that the environment's OpenCL users have a working device",
        fix="Make the system's healthy OpenCL drivers visible to the environment",
    )


def _note_changes(repodata: str, removed: tuple[PackageRecord, ...], added: tuple[PackageRecord, ...]) -> None:
    for record in (*removed, *added):
        if LOADERS.intersection([record.name, *(spec.partition(" ")[0] for spec in record.depends)]):
            _changed.add(str(context.target_prefix))


@hookimpl
def conda_post_solves() -> Iterator[types.CondaPostSolve]:
    yield types.CondaPostSolve("clresolve", _note_changes)


def _warn_of_no_device(command: str) -> None:
    while _changed:
        app = _changed.pop()
        try:
            from clresolve._report import printable

            if names := _without_device(_run("check", app, quick=True)):
                line = f'OpenCL: no device for {", ".join(names)}. For the cause and the fix: conda doctor -p "{app}" opencl'
                print(printable(line), file=sys.stderr)
        except Exception:  # The install itself has succeeded.
            pass


@hookimpl
def conda_post_commands() -> Iterator[types.CondaPostCommand]:
    commands = {"create", "install", "update", "upgrade", "remove", "uninstall", "env_create", "env_update"}
    yield types.CondaPostCommand("clresolve", _warn_of_no_device, commands)
