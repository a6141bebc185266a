"""Runs the clresolve program, when no stored answer holds."""

import os
import sys

from . import OFF, PROGRAM, SITE, Watcher
from .answer import ENDING, digest, files, is_own, rows, text, user_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .answer import Answer

# ORIGINALS holds the values that a launch replaced. A launch of the hook's has the same in HOOKED.
ORIGINALS, HOOKED = "CLRESOLVE_ORIGINALS", "CLRESOLVE_HOOKED"
CREATE_NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0


def ask(watcher: Watcher, module: str) -> "Answer":
    place = "--prefix=" + watcher.prefix if watcher.prefix else "--app=" + sys.prefix
    file = next(filter(can_write, files(watcher, module)), "")
    try:
        output = output_of([find_program(watcher), "env", place, "--for=" + module, "--answer=" + file])
    except OSError:
        output = b""
    return rows(output[: -len(ENDING)]) if output.endswith(ENDING) else without_program(watcher)


def can_write(file: str) -> bool:
    cache = os.path.dirname(os.path.dirname(file))
    try:
        os.makedirs(cache, 0o700, exist_ok=True)
        return is_own(cache) and os.access(cache, os.W_OK)
    except OSError:
        return False


def output_of(command: "list[str]") -> bytes:
    reading, writing = os.pipe()
    output = b""
    try:
        try:
            child = spawn(command, writing)
        finally:
            os.close(writing)
        # Another thread may have forked with the pipe open, so its end may never come.
        while not output.endswith(ENDING) and (more := os.read(reading, 1 << 16)):
            output += more
            if output.startswith(b"wait\0") and output.count(b"\0") >= 3:
                _, notice, _, output = output.split(b"\0", 3)
                print(os.fsdecode(notice), file=sys.stderr)
    finally:
        os.close(reading)
    reap(child)
    return output


if sys.platform == "win32":
    import _winapi
    import msvcrt

    class StartupInfo:
        def __init__(self, output: int) -> None:
            self.dwFlags, self.wShowWindow = _winapi.STARTF_USESTDHANDLES, 0
            self.hStdInput = self.hStdError = None
            self.hStdOutput, self.lpAttributeList = output, {"handle_list": [output]}

    def spawn(command: "list[str]", output: int) -> int:
        # No path holds a quotation mark, and only a backslash before the closing one needs doubling.
        line = " ".join('"' + word + "\\" * word.endswith("\\") + '"' for word in command)
        os.set_inheritable(output, True)
        startup = StartupInfo(msvcrt.get_osfhandle(output))
        process, thread, _, _ = _winapi.CreateProcess(
            command[0], line, None, None, True, CREATE_NO_WINDOW, dict(os.environ), None, startup
        )
        _winapi.CloseHandle(thread)
        return process

    def reap(child: int) -> None:
        _winapi.CloseHandle(child)

else:

    def spawn(command: "list[str]", output: int) -> int:
        actions = [(os.POSIX_SPAWN_DUP2, output, 1), *((os.POSIX_SPAWN_OPEN, n, os.devnull, os.O_RDWR, 0) for n in (0, 2))]
        return os.posix_spawn(command[0], command, dict(os.environ), file_actions=actions)

    def reap(child: int) -> None:
        try:
            os.waitpid(child, 0)
        except ChildProcessError:  # The application ignores SIGCHLD, or has reaped it.
            pass


def without_program(watcher: Watcher) -> "Answer":
    """Show no device if the stored choice forbids all, or all but one. Otherwise do nothing."""
    if os.environ.get(ORIGINALS) != os.environ.get(HOOKED):
        return []
    own = user_folder("XDG_DATA_HOME", "Library/Application Support", ".local/share")
    prefixes = [own]
    if watcher.prefix:
        is_foreign = os.path.isdir(watcher.prefix) and not (is_own(watcher.prefix) and os.access(watcher.prefix, os.W_OK))
        personal = os.path.join(own, "choices", digest([os.path.realpath(watcher.prefix)]))
        prefixes = [personal, *([own] if is_foreign else []), watcher.prefix]
    for prefix in prefixes:
        try:
            choice = "".join(text(os.path.join(prefix, "clresolve-state", "choice.json")).split())
        except OSError:
            continue
        if '"device":"none"' in choice or '"only":true' in choice:
            why = "has switched OpenCL off" if '"device":"none"' in choice else "allows only one device"
            warning = f"The stored choice {why}. The clresolve program is missing or failed, so devices are hidden if possible."
            return [*switched_off(), ("warn", warning, "")]
        if '"device":""' not in choice or prefix != own:
            break
    return []


def switched_off() -> "Answer":
    hidden = {"OCL_ICD_VENDORS": os.devnull, "OCL_ICD_FILENAMES": ""}
    if sys.platform == "win32":
        hidden = {"OCL_ICD_FILENAMES": os.path.join(os.path.dirname(__file__), "clresolv.dll"), "CLRESOLVE_SHOW": "none"}
    return [("set", name, value) for name, value in {**OFF, **hidden, "CLRESOLVE_DEVICE": "none"}.items()]


def find_program(watcher: Watcher) -> str:
    if sys.platform == "win32":
        name, beside = "clresolve.exe", ("../../Scripts", "../Scripts", "bin")
    else:
        name, beside = "clresolve", ("../../../bin", "bin")
    # Where pip puts scripts, relative to site-packages: in an environment, or with --user, --prefix or --target.
    folders = [os.path.join(SITE, folder) for folder in beside]
    folders += [os.path.dirname(sys.executable), *os.environ.get("PATH", "").split(os.pathsep)]
    for path in [watcher.program, os.fsdecode(PROGRAM), *(os.path.join(folder, name) for folder in folders)]:
        if os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.X_OK):
            return os.path.normpath(path)
    raise FileNotFoundError("The clresolve program is neither in this environment's scripts folder nor on PATH.")
