"""Asks the clresolve program for the launch environment, and applies it to this process."""

import _thread
import os
import sys

from . import SITE, Watcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

# ORIGINALS holds the values that a launch replaced.
# The hook copies it to HOOKED, to tell its own launches from `clresolve run`'s.
ORIGINALS, HOOKED = "CLRESOLVE_ORIGINALS", "CLRESOLVE_HOOKED"
# Keeps worker processes from repeating their parent's warning.
WARNED = "CLRESOLVE_WARNED"

LIBRARY_PATH = {"win32": "PATH", "darwin": "DYLD_LIBRARY_PATH"}.get(sys.platform, "LD_LIBRARY_PATH")
CREATE_NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0
EXIT_MACHINE = 3


class OpenCLWarning(UserWarning):
    """No OpenCL device fits what is being imported. The text gives the cause and the first fix."""


class State:
    """What has been done in this process."""

    def __init__(self) -> None:
        self.lock = _thread.RLock()
        # The modules that the program was asked about. The first of them decided the environment.
        self.asked: list[str] = []
        self.has_device = False
        # Folders that the hook added to the library path. The linker read that path at start-up, so it will not search them.
        self.library_folders: list[str] = []


def state(watcher: Watcher) -> State:
    """Return the state, which lives on the watcher so that every copy of the hook finds the same."""
    found: State = vars(watcher).setdefault("state", State())
    return found


def before_import(watcher: Watcher, module: str) -> None:
    if os.environ.get("CLRESOLVE_NO_HOOK"):
        return
    done = state(watcher)
    with done.lock:
        if not yields_to_launch(watcher):
            if not done.asked:
                enter(watcher, module)
            elif module not in done.asked and not os.environ.get(WARNED):
                # A later module may need more of the device. Skip it if its importer was checked already, as that
                # may have a fallback, unless the importer is a plugin and there is no device at all.
                importer = importing_frame()[0].f_globals.get("__name__", "").partition(".")[0]
                if importer not in done.asked or (importer in watcher.plugin_modules and not done.has_device):
                    warn_of_findings(ask(watcher, module), module in watcher.plugin_modules)
        if module in watcher.plugin_modules:
            folders, done.library_folders = done.library_folders, []
            load(libraries(folders))


def yields_to_launch(watcher: Watcher) -> bool:
    """Report whether this process is in a launch by `clresolve run` or `env` that the hook must leave alone.

    Such a launch may have had options that the hook does not know of. But one that only guessed its prefix, as it must
    behind `sh -c`, is replaced if the guess is not this environment's prefix.
    """
    record = os.environ.get(ORIGINALS)
    if record is None or record == os.environ.get(HOOKED):
        return False
    import binascii
    import json

    try:
        guess = json.loads(binascii.a2b_base64(record.replace("-", "+").replace("_", "/") + "=="))["guess"]
    except (ValueError, KeyError):
        return True
    if not watcher.prefix:  # The wheel's hook follows the default prefix.
        return bool(guess.get("is_default"))
    return os.path.realpath(str(guess["prefix"])) == os.path.realpath(watcher.prefix)


def importing_frame() -> "tuple[FrameType, int]":
    """Return the frame that has the import statement, and its stacklevel for a warning from the caller."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("_clresolve_hook", "importlib", "_frozen_importlib")):
        frame, level = frame.f_back, level + ("importlib._bootstrap" not in frame.f_code.co_filename)
    return frame, level


def enter(watcher: Watcher, module: str) -> "dict[str, Any]":
    """Apply the launch environment for a module, and return the program's report."""
    done = state(watcher)
    report = ask(watcher, module)
    variables: dict[str, str] = report.get("env", {})
    preloads = [path for path in variables.get("LD_PRELOAD", "").split() if path not in os.environ.get("LD_PRELOAD", "")]
    if any(is_loaded(path) for path in preloads):
        # Change nothing: the driver would fail to load, and device numbers in the variables would point at other devices.
        warn(f"An OpenCL driver needs {preloads[0]}, but another copy is loaded already.\n"
             "Fix: start the program through clresolve.\n    clresolve run -- COMMAND")  # fmt: skip
        return report
    load(preloads)

    before = os.environ.get(LIBRARY_PATH, "").split(os.pathsep)
    done.library_folders = [f for f in variables.get(LIBRARY_PATH, "").split(os.pathsep) if f and f not in before]
    load([path for path in libraries(done.library_folders) if "opencl." in os.path.basename(path).lower()])
    if sys.platform == "win32":
        for folder in filter(os.path.isdir, done.library_folders):
            os.add_dll_directory(folder)
    if report.get("unset") or set(variables) - {ORIGINALS}:
        for name in report.get("unset", []):
            os.environ.pop(name, None)
        os.environ.update(variables)
        os.environ[HOOKED] = variables.get(ORIGINALS, "")
    done.has_device = any(device["usable"] for device in report["devices"])
    warn_of_findings(report, module in watcher.plugin_modules)
    return report


def warn_of_findings(report: "dict[str, Any]", is_plugin: bool) -> None:
    """Show the first finding that says why this import will find no device."""
    others = {p["name"] for p in report["plugins"] if p["status"] != "failed" or (p["path"] and not is_plugin)}
    for finding in report["findings"]:
        if report["exit_code"] == EXIT_MACHINE or (
            finding["severity"] == "warning" and finding.get("plugin") not in {None, *others}
        ):
            lines = [finding["summary"]]
            for fix in finding["fixes"][:1]:
                lines += ["Fix: " + fix["summary"], *("    " + command for command in fix["commands"])]
            warn("\n".join(printable(line) for line in lines))
            return


def ask(watcher: Watcher, module: str) -> "dict[str, Any]":
    from subprocess import DEVNULL, PIPE, Popen

    state(watcher).asked.append(module)
    place = "--prefix=" + watcher.prefix if watcher.prefix else "--app=" + sys.prefix
    command = [find_program(watcher), "env", "--json", place, "--for=" + module]
    with Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL, creationflags=CREATE_NO_WINDOW) as child:
        import json  # Imported here so that it loads while the program runs.

        report: dict[str, Any] = json.loads(child.communicate()[0])
    return report


def find_program(watcher: Watcher) -> str:
    for path in program_candidates(watcher):
        if os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.X_OK):
            return os.path.normpath(path)
    raise FileNotFoundError("The clresolve program is neither in this environment's scripts folder nor on PATH.")


def program_candidates(watcher: Watcher) -> "Iterator[str]":
    if sys.platform == "win32":
        name, beside = "clresolve.exe", ("../../Scripts", "../Scripts", "bin")
    else:
        name, beside = "clresolve", ("../../../bin", "bin")
    yield watcher.program
    # Where pip puts scripts, relative to site-packages: in an environment, or with --user, --prefix or --target.
    yield from (os.path.join(SITE, folder, name) for folder in beside)
    import sysconfig

    yield from (os.path.join(folder, name) for folder in (sysconfig.get_path("scripts"), *os.get_exec_path()))


def libraries(folders: "list[str]") -> "list[str]":
    return [
        os.path.join(folder, name)
        for folder in filter(os.path.isdir, folders)
        for name in sorted(os.listdir(folder))
        if name.endswith((".so", ".dylib")) or ".so." in name or name.lower() == "opencl.dll"
    ]


def is_loaded(path: str) -> bool:
    """Report whether the process has a library of that file's name, from any folder."""
    import ctypes

    if sys.platform == "win32":
        return False
    try:
        ctypes.CDLL(os.path.basename(path), os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def load(paths: "list[str]") -> None:
    """Load libraries, so that the linker finds them by name. One may need another, so retry while any succeeds."""
    while paths:
        import ctypes

        failed = []
        for path in paths:
            try:
                if not is_loaded(path):
                    ctypes.CDLL(path)
            except OSError:
                failed.append(path)
        paths = failed if len(failed) < len(paths) else []


def printable(text: str) -> str:
    """Escape the characters that a terminal would act on."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def warning_class() -> "type[Warning]":
    """Return the class that users filter by.

    Each prefix's copy of the hook has a package name and a class of its own, but `clresolve.OpenCLWarning` is the class
    in the wheel's copy. So every copy uses that one, if the wheel is installed.
    """
    try:
        from _clresolve_hook import launch as wheel_copy
    except ImportError:
        return OpenCLWarning
    return wheel_copy.OpenCLWarning


def warn(text: str) -> None:
    import warnings

    if os.environ.get(WARNED):
        return
    os.environ[WARNED] = "1"
    category = warning_class()
    try:
        warnings.warn(text, category, stacklevel=importing_frame()[1])
    except Warning as error:  # Under -W error the import must still go on: many programs have a fallback.
        warnings.showwarning(error, category, "clresolve", 0)
