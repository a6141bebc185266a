"""Reads the program's answers, and finds one whose facts still hold. answer.go describes the format.

This and its neighbours import only modules that are built in or loaded already, since a user's file can shadow any other.
"""

import os
import sys
import time

from . import Watcher

ENDING = b"end\x001\x00\x00"

TYPE_CHECKING = False
if TYPE_CHECKING:
    Answer = list[tuple[str, str, str]]


def rows(data: bytes) -> "Answer":
    fields = os.fsdecode(data).split("\0")
    return [(fields[i], fields[i + 1], fields[i + 2]) for i in range(0, len(fields) - 2, 3)]


def digest(texts: "list[str]") -> str:
    return str(int.from_bytes(b"\0".join(sorted(map(os.fsencode, texts))), "big") % 4294967291)


def variables(starts: str) -> str:
    wanted = tuple(starts.split())
    return digest([f"{name.upper()}={os.environ[name]}" for name in os.environ if name.upper().startswith(wanted)])


def file_stamp(path: str) -> str:
    info = os.stat(path)
    size = 0 if info.st_mode & 0o170000 == 0o040000 else info.st_size
    return f"{info.st_mtime_ns} {size} {0 if sys.platform == 'win32' else info.st_mode & 0o777}"


def text(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())


def key_stamp(name: str) -> str:
    if sys.platform == "win32":
        import winreg

        for access in (winreg.KEY_READ | winreg.KEY_SET_VALUE, winreg.KEY_READ):
            try:
                with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, name, 0, access) as key:
                    return f"{winreg.QueryInfoKey(key)[2]} {access}"
            except OSError:
                pass
    return ""


def expired(moment: str) -> str:
    return "expired" if time.time() > int(moment) else ""


def access(node: str) -> str:
    return "true" if os.access(node, os.R_OK | os.W_OK) else "false"


FACTS = {"variables": variables, "until": expired, "file": file_stamp, "text": text, "access": access, "key": key_stamp}


def holds(answer: "Answer") -> bool:
    for kind, subject, value in answer:
        try:
            if kind in FACTS and FACTS[kind](subject) != value:
                return False
        except OSError:
            if value:
                return False
    return True


def user_folder(variable: str, on_mac: str, elsewhere: str) -> str:
    """Return clresolve's folder in one of the user's, as the program chooses it."""
    base = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else variable, "")
    if not os.path.isabs(base):
        base = os.path.join(os.path.expanduser("~"), on_mac if sys.platform == "darwin" else elsewhere)
    return os.path.join(base, "clresolve")


def is_own(path: str) -> bool:
    return sys.platform == "win32" or os.stat(path).st_uid == os.geteuid()


def files(watcher: Watcher, module: str) -> "list[str]":
    """Return where the answers for a module may be: in the user's cache or, for one with no home, in a temporary folder."""
    folders = [user_folder("XDG_CACHE_HOME", "Library/Caches", ".cache")]
    node = os.environ.get("COMPUTERNAME", "")
    if sys.platform != "win32":
        node = os.uname().nodename
        folders.append(os.path.join(os.environ.get("TMPDIR") or "/tmp", f"clresolve-{os.geteuid()}"))
    name = f"answers-{module}-{digest([watcher.prefix, sys.prefix, node])}"
    return [os.path.join(folder, "hook-v1", name) for folder in folders]


def stored(watcher: Watcher, module: str) -> "list[bytes]":
    """Return the stored answers, newest first. They name libraries to load, so only the user's own count."""
    for path in files(watcher, module):
        try:
            with open(path, "rb") as file:
                if sys.platform == "win32" or os.fstat(file.fileno()).st_uid == os.geteuid():
                    return file.read().split(ENDING)[:-1]
        except OSError:
            pass
    return []


def recall(watcher: Watcher, module: str) -> "Answer | None":
    return next(filter(holds, map(rows, stored(watcher, module))), None)
