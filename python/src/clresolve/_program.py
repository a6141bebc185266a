"""Runs the clresolve program."""

from __future__ import annotations

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import IO, Callable, Union

import _clresolve_hook
from _clresolve_hook import ask

from ._report import Progress, Report, decode

StrPath = Union[str, "os.PathLike[str]"]
Listener = Callable[[Progress], object]
Option = Union[bool, StrPath, Iterable[StrPath], None]

CANCEL_POLL_SECONDS = 0.1


class Error(Exception):
    """A command failed. `report` says why."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


class Cancelled(Exception):
    """A command was stopped through its `cancel` event."""


def find_binary() -> str:
    """Return the path of the clresolve program, or raise `FileNotFoundError`."""
    return ask.find_program(_clresolve_hook.watcher())


def followed_prefix() -> str:
    """Return the prefix that names this environment, or "" if none does."""
    return _clresolve_hook.watcher().prefix


def flags(options: Mapping[str, Option]) -> list[str]:
    words = []
    for name, value in options.items():
        if value is True:
            words.append(f"--{name}")
        elif isinstance(value, (str, os.PathLike)):
            words.append(f"--{name}={os.fspath(value)}")
        elif value:
            words += [f"--{name}={os.fspath(item)}" for item in value]
    return words


def run(
    command: str,
    arguments: Iterable[StrPath],
    options: Mapping[str, Option],
    prefix: StrPath | None = None,
    progress: Listener | None = None,
    cancel: threading.Event | None = None,
) -> Report:
    """Run one command to its end. `progress` is called in this thread."""
    places: dict[str, Option] = {"app": sys.prefix, "prefix": prefix or followed_prefix() or None}
    # A Path drops a leading "./", without which the program would take it for a plugin's name.
    words = [word if isinstance(word, str) else os.path.abspath(word) for word in arguments]
    line = [find_binary(), command, "--json", "--progress=json", *flags({**places, **options}), "--", *words]
    # Marking the launch as the hook's makes the program undo it, and so see the drivers that it hides.
    env = {**os.environ, ask.HOOKED: os.environ.get(ask.ORIGINALS, "")}
    other_lines: list[bytes] = []

    def on_line(text: bytes) -> None:
        if not text.startswith(b'{"kind"'):
            other_lines.append(text)
        elif progress is not None:
            progress(decode(Progress, json.loads(text)))

    return report_of(line, env, on_line, cancel, other_lines)


def run_command(command: Iterable[StrPath], options: Mapping[str, Option], cancel: threading.Event | None) -> Report:
    """Run `trace` with this process's variables. What the command prints goes to `sys.stderr`, which a notebook shows."""

    def on_line(text: bytes) -> None:
        print(text.decode(errors="replace"), end="", file=sys.stderr)

    line = [find_binary(), "trace", "--json", "--progress=none", *flags(options), "--", *(os.fspath(word) for word in command)]
    return report_of(line, os.environ, on_line, cancel, [])


def report_of(
    line: list[str], env: Mapping[str, str], on_line: Callable[[bytes], None], cancel: threading.Event | None, said: list[bytes]
) -> Report:
    """Run the program and return its report. `said` holds what to quote if there is none."""
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            line, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, env=env, creationflags=ask.CREATE_NO_WINDOW
        ) as child:
            assert child.stderr is not None
            follow(child, child.stderr, on_line, cancel)
        output.seek(0)
        try:
            report = decode(Report, json.load(output))
        except ValueError:
            quoted = b"".join(said).decode(errors="replace")
            raise RuntimeError(f"clresolve ended with code {child.returncode} and no report.\n{quoted}") from None
    return report


def follow(
    child: subprocess.Popen[bytes], stream: IO[bytes], on_line: Callable[[bytes], None], cancel: threading.Event | None
) -> None:
    """Pass on each line of the child's stream, in this thread, until it ends."""
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def read() -> None:
        for line in stream:
            lines.put(line)
        lines.put(b"")

    threading.Thread(target=read, daemon=True).start()
    try:
        while True:
            if cancel is not None and cancel.is_set():
                raise Cancelled
            with suppress(queue.Empty):
                if not (line := lines.get(timeout=CANCEL_POLL_SECONDS)):
                    return
                on_line(line)
    except BaseException:
        # On SIGTERM the program undoes an unfinished install. On Windows it is killed, and the next command cleans up.
        child.terminate()
        child.wait()
        raise
