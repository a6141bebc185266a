"""Applies the program's answer to this process. It decides nothing."""

import _thread
import os
import sys

from . import Watcher, standard
from .answer import recall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .answer import Answer

# Keeps worker processes from repeating their parent's warning. A job that is submitted from there has its own to give.
WARNED, JOB = (
    "CLRESOLVE_WARNED",
    os.environ.get("SLURM_JOB_ID") or os.environ.get("PBS_JOBID") or os.environ.get("LSB_JOBID") or "1",
)


class OpenCLWarning(UserWarning):
    """No OpenCL device fits what is being imported. The text gives the cause and the first fix."""


class State:
    """What has been done in this process."""

    def __init__(self) -> None:
        self.lock = _thread.RLock()
        # The modules that have had their answer. The first of them decided the environment.
        self.asked: list[str] = []
        self.has_device = False
        # Folders that the hook added to the library path. The linker read that path at start-up, so it will not search them.
        self.library_folders: list[str] = []
        if sys.platform != "win32":  # The thread that holds the lock does not live on in a fork.
            os.register_at_fork(after_in_child=lambda: setattr(self, "lock", _thread.RLock()))


def state(watcher: Watcher) -> State:
    """Return the state, which lives on the watcher so that every copy of the hook finds the same."""
    found: State = vars(watcher).get("state") or vars(watcher).setdefault("state", State())
    return found


def before_import(watcher: Watcher, module: str) -> None:
    if os.environ.get("CLRESOLVE_NO_HOOK"):
        return
    done = state(watcher)
    with done.lock:
        if not done.asked:
            enter(watcher, module)
        elif module not in done.asked and os.environ.get(WARNED) != JOB:
            # A later module may need more of the device. Skip it if its importer was checked already, as that
            # may have a fallback, unless the importer is a plugin and there is no device at all.
            importer = importing_frame()[0].f_globals.get("__name__", "").partition(".")[0]
            if importer not in done.asked or (importer in watcher.plugin_modules and not done.has_device):
                warn_of(answer_for(watcher, module), module in watcher.plugin_modules)
                done.asked.append(module)
        if module in watcher.plugin_modules:
            folders, done.library_folders = done.library_folders, []
            load(libraries(folders))


def answer_for(watcher: Watcher, module: str) -> "Answer":
    if (answer := recall(watcher, module)) is not None:
        return answer
    from .ask import ask

    return ask(watcher, module)


def enter(watcher: Watcher, module: str) -> None:
    """Apply the launch environment for a module."""
    done, answer = state(watcher), answer_for(watcher, module)
    for kind, library, warning in answer:
        # The driver would then fail to load, and device numbers in the variables would point at other devices.
        if kind == "preload" and is_loaded(library):
            from .ask import switched_off

            answer = [*(switched_off() if ("flag", "chosen", "") in answer else []), ("warn", warning, "")]
            break
    load([library for kind, library, _ in answer if kind in ("preload", "load")])
    done.library_folders = [folder for kind, folder, _ in answer if kind == "folder" and os.path.isdir(folder)]
    if sys.platform == "win32":
        for folder in done.library_folders:
            os.add_dll_directory(folder)
    for kind, name, value in answer:
        if kind == "set" and value:
            os.environ[name] = value
        elif kind == "set":
            os.environ.pop(name, None)
    done.has_device = ("flag", "device", "") in answer
    done.asked.append(module)
    warn_of(answer, module in watcher.plugin_modules)


def importing_frame() -> "tuple[FrameType, int]":
    """Return the frame that has the import statement, and its stacklevel for a warning from the caller."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("_clresolve_hook", "importlib", "_frozen_importlib")):
        frame, level = frame.f_back, level + ("importlib._bootstrap" not in frame.f_code.co_filename)
    return frame, level


def libraries(folders: "list[str]") -> "list[str]":
    return [
        os.path.join(folder, name)
        for folder in folders
        for name in sorted(os.listdir(folder))
        if name.endswith((".so", ".dylib")) or ".so." in name
    ]


def open_library(path: str, only_if_loaded: bool = False) -> bool:
    """Load a library, and report whether that worked."""
    ctypes = standard("_ctypes")
    try:
        if sys.platform == "win32":
            ctypes.LoadLibrary(path)
        else:
            ctypes.dlopen(path, os.RTLD_NOLOAD if only_if_loaded else os.RTLD_LOCAL)
    except OSError:
        return False
    return True


def is_loaded(path: str) -> bool:
    """Report whether the process has a library of that file's name, from any folder."""
    return sys.platform != "win32" and open_library(os.path.basename(path), only_if_loaded=True)


def load(paths: "list[str]") -> None:
    """Load libraries, so that the linker finds them by name. One may need another, so retry while any succeeds."""
    while paths:
        failed = [path for path in paths if not is_loaded(path) and not open_library(path)]
        paths = failed if len(failed) < len(paths) else []


def printable(text: str) -> str:
    """Escape the characters that a terminal would act on."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def warning_class() -> "type[Warning]":
    """Return the class that users filter by.

    Each prefix's copy of the hook has a package name and a class of its own, but `clresolve.OpenCLWarning` is the class
    in the wheel's copy. So every copy uses that one, if the wheel is installed.
    """
    if "_clresolve_hook" not in sys.modules:
        return OpenCLWarning
    from _clresolve_hook import launch as wheel_copy

    return wheel_copy.OpenCLWarning


def warn_of(answer: "Answer", is_plugin: bool) -> None:
    """Show the first warning that concerns this import."""
    texts = [text for kind, text, only_for in answer if kind == "warn" and (is_plugin or not only_for)]
    if not texts or os.environ.get(WARNED) == JOB:
        return
    import _warnings

    os.environ[WARNED] = JOB
    text = "\n".join(map(printable, texts[0].split("\n")))
    try:
        _warnings.warn(text, warning_class(), importing_frame()[1])
    except Warning:  # Under -W error the import must still go on: many programs have a fallback.
        print(f"clresolve: OpenCLWarning: {text}", file=sys.stderr)
