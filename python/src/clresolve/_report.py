"""The program's JSON as typed values. Each attribute is a key that docs/reference/scripting.md describes."""

import html
import typing
from dataclasses import dataclass, field
from typing import Any, Optional, TypeVar

from _clresolve_hook.launch import printable as printable

T = TypeVar("T")


@dataclass(frozen=True)
class Device:
    """One device under one driver. What the driver does not say is None."""

    id: str
    name: str
    platform: str
    usable: bool
    visible: bool
    type: Optional[str] = None
    opencl: Optional[str] = None
    double: Optional[bool] = None
    vendor: Optional[str] = None
    driver_version: Optional[str] = None
    memory: Optional[int] = None
    pci: Optional[str] = None
    icd: Optional[str] = None


@dataclass(frozen=True)
class Plugin:
    """A plugin, planned or installed. `device` is the id of the device that it will use."""

    name: str
    status: str
    version: Optional[str] = None
    artifact: Optional[str] = None
    device: Optional[str] = None
    candidates: list[str] = field(default_factory=list)
    path: Optional[str] = None
    wanted: bool = False
    kernels: Optional[str] = None
    yanked: Optional[str] = None


@dataclass(frozen=True)
class Software:
    """A program or library that uses OpenCL. `proved` is None unless its proof was run."""

    name: str
    status: str
    version: Optional[str] = None
    installed: Optional[bool] = None
    device: Optional[str] = None
    proved: Optional[bool] = None
    basis: str = "predicted"


@dataclass(frozen=True)
class TracedDriver:
    """A driver that a process's loader tried. `error` is the linker's, if it did not load."""

    library: str
    error: Optional[str] = None


@dataclass(frozen=True)
class TracedDevice:
    """A device that a process's drivers had, and how many kernels it launched there."""

    id: str
    name: str
    offered: bool = False
    kernels: int = 0


@dataclass(frozen=True)
class Build:
    """One call of a driver's compiler."""

    device: str
    options: str
    log: str
    ok: bool


@dataclass(frozen=True)
class Failure:
    """A call that failed, crashed or hung. `final` is whether no kernel was launched after it."""

    state: str
    call: str
    detail: str
    driver: str
    device: str
    module: str
    final: bool
    code: Optional[int] = None
    log: Optional[str] = None


@dataclass(frozen=True)
class Process:
    """What one process did with OpenCL."""

    pid: int
    program: str
    loader: str
    kernels: int
    drivers: list[TracedDriver] = field(default_factory=list)
    devices: list[TracedDevice] = field(default_factory=list)
    builds: list[Build] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)


@dataclass(frozen=True)
class Trace:
    """One run of a command. `exit_code` is the command's own, and None if `signal` ended it."""

    exit_code: Optional[int] = None
    signal: Optional[str] = None
    processes: list[Process] = field(default_factory=list)


@dataclass(frozen=True)
class Fix:
    """One remedy: run the commands, then start the application with the variables."""

    summary: str
    kind: str = "other"
    commands: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    root: bool = False
    confidence: str = "documented"
    tried_on: Optional[str] = None


@dataclass(frozen=True)
class Finding:
    """One cause, with its fixes, best first."""

    code: str
    severity: str
    summary: str
    evidence: list[str] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    plugin: Optional[str] = None
    device: Optional[str] = None
    icd: Optional[str] = None
    file: Optional[str] = None
    line: Optional[int] = None
    column: Optional[int] = None


@dataclass(frozen=True)
class Repair:
    """One change that `fix` would make, or has made."""

    summary: str
    files: list[str] = field(default_factory=list)
    applied: bool = False


@dataclass(frozen=True)
class Progress:
    """One step of a command. `done` and `total` count bytes, and `total` is 0 if unknown."""

    kind: str
    name: str = ""
    done: int = 0
    total: int = 0


@dataclass(frozen=True, repr=False)
class Report:
    """The outcome of one command. It is true if `ok`, and shows as readable text in a terminal or a notebook."""

    schema: int
    ok: bool
    exit_code: int
    status: str
    devices: list[Device] = field(default_factory=list)
    plugins: list[Plugin] = field(default_factory=list)
    software: list[Software] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    repairs: list[Repair] = field(default_factory=list)
    prefix: Optional[str] = None
    generation: Optional[int] = None
    choice: Optional[str] = None
    changed: Optional[bool] = None
    env: dict[str, str] = field(default_factory=dict)
    unset: list[str] = field(default_factory=list)
    output: Optional[str] = None
    trace: Optional[Trace] = None

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return "\n".join(map(printable, [f"clresolve: {self.status}", *self._lines()]))

    def _repr_html_(self) -> str:
        # Outside <pre>, notebooks typeset text between dollar signs as mathematics.
        body = "\n".join(html.escape(printable(line)) for line in self._lines())
        return f'<b>clresolve: {html.escape(self.status)}</b><pre style="white-space: pre-wrap">{body}</pre>'

    def _lines(self) -> list[str]:
        lines = [f"  {title}: {outcome}" for title, outcome in users(self)]
        if not lines:
            lines = [f"  {d.id}: {d.name}" + ("" if d.usable else " (not usable)") for d in self.devices]
        lines += [f"  {'Done' if r.applied else 'Not done'}: {r.summary}" for r in self.repairs]
        if self.choice:
            lines.append(f"  Choice of device: {self.choice}")
        return lines + [f"  {line}".rstrip() for line in advice(problems(self))]


def users(report: Report) -> list[tuple[str, str]]:
    """Return each plugin's and program's title, and its status with its device."""
    names = {device.id: f"{device.name} ({device.id})" for device in report.devices}
    rows: dict[str, tuple[str, str]] = {}
    both: list[typing.Union[Plugin, Software]] = [*report.plugins, *report.software]
    for user in both:
        place = f", on {names.get(user.device, user.device)}" if user.device else ""
        proof = ""
        if isinstance(user, Software) and user.status == "ready":
            proof = ", proved" if user.proved else ", " + user.basis
        rows[user.name] = (f"{user.name} {user.version or ''}".strip(), user.status + place + proof)
    return list(rows.values())


def problems(report: Report) -> list[Finding]:
    """Return what is worth saying. A verdict that shares its fix with a fault of the machine would only repeat that."""
    found = [finding for finding in report.findings if finding.severity != "note"]
    causes = [finding for finding in found if finding.plugin is None and finding.code != "need-unmet"]
    mended = [cause.fixes[0] for cause in causes if cause.fixes]
    return [finding for finding in found if finding in causes or not finding.fixes or finding.fixes[0] not in mended]


def advice(findings: list[Finding]) -> list[str]:
    """Return the causes in paragraphs, each ending with the first fix that its causes share."""
    groups: list[tuple[Optional[Fix], list[str]]] = []
    for finding in findings:
        fix = finding.fixes[0] if finding.fixes else None
        if fix is None and groups:  # A finding with no fix joins the paragraph before it.
            groups[-1][1].append(finding.summary)
        elif same := [causes for other, causes in groups if other == fix]:
            same[0].append(finding.summary)
        else:
            groups.append((fix, [finding.summary]))
    lines: list[str] = []
    for fix, causes in groups:
        lines += ["", *causes]
        if fix:
            lines += ["Fix: " + fix.summary, *("    " + command for command in fix.commands)]
    return lines[1:]


def decode(kind: type[T], data: dict[str, Any]) -> T:
    """Build a value from its JSON, leaving out the keys that a later program may have added."""
    values = {}
    for name, hint in kind.__annotations__.items():
        if (value := data.get(name)) is not None:
            inner: Any = next(iter(typing.get_args(hint)), None)  # That of a list or of an Optional.
            if hasattr(inner, "__dataclass_fields__"):
                value = [decode(inner, each) for each in value] if isinstance(value, list) else decode(inner, value)
            values[name] = value
    return kind(**values)
