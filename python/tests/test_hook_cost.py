"""The start-up hook among many processes and threads, and what it costs."""

import os
import subprocess
from pathlib import Path

from rig import COMPUTE, COMPUTED, cli, python, run

PLATFORMS = "import pyopencl; print([p.name for p in pyopencl.get_platforms()])"
# Python tells an audit hook of every process that it starts.
COUNTING = """
import sys
started = []
sys.addaudithook(lambda event, _: event in ("os.posix_spawn", "subprocess.Popen", "os.fork") and started.append(event))
import pyopencl
print(len(started), [p.name for p in pyopencl.get_platforms()])
"""


def settled(venv):
    """Return the platforms once no process is needed. A file that has only just changed costs one more."""
    for _ in range(4):
        count, platforms = python(venv, COUNTING).stdout.strip().split(" ", 1)
        if count == "0":
            return platforms
    raise AssertionError("the answer was never remembered")


def test_a_warm_import_starts_no_process_and_follows_every_change(machine, venv):
    machine.fake("one", platform="One")
    machine.fake("broken", fault="segv")
    assert settled(venv) == "['One']"
    os.environ["SLURM_JOB_ID"] = "7"
    assert python(venv, COUNTING).stdout == "0 ['One']\n"

    machine.fake("two", platform="Two", devices_if="POCL_DEVICES=two")
    os.environ["POCL_DEVICES"] = "two"
    assert "Two" in python(venv, PLATFORMS).stdout
    settled(venv)
    cli("use", "two", "--only")
    assert python(venv, PLATFORMS).stdout == "['Two']\n"
    settled(venv)
    os.environ["POCL_DEVICES"] = "other"
    assert "PLATFORM_NOT_FOUND_KHR" in python(venv, PLATFORMS, code=1).stderr


def test_an_answer_holds_no_secret(machine, venv):
    machine.fake("gpu")
    os.environ["NEO4J_PASSWORD"] = os.environ["CLRESOLVE_KEY_PASSWORD"] = "hunter2"
    settled(venv)
    (answers,) = machine.home.glob(".cache/clresolve/hook-v1/*")
    assert b"hunter2" not in answers.read_bytes()


def test_many_cold_starts_probe_once(machine, venv):
    machine.fake("gpu", platform="Card", log=Path("loads").absolute())
    machine.fake("broken", fault="segv")

    def loads_by_probes(count):
        run("rm", "-rf", machine.home / ".cache", "loads")
        starts = [subprocess.Popen([venv / "bin/python", "-c", PLATFORMS], stdout=subprocess.PIPE) for _ in range(count)]
        assert [start.communicate()[0] for start in starts] == [b"['Card']\n"] * count
        return len(set(Path("loads").read_text().split()) - {str(start.pid) for start in starts})

    assert loads_by_probes(24) == loads_by_probes(1)


def test_a_fork_does_not_wait_for_another_threads_import(machine, venv):
    machine.fake("slow", fault="hang", **{"while": Path("stuck").absolute()}, log=Path("loads").absolute())
    Path("stuck").touch()
    Path("plaidml.py").touch()
    script = """
import os, threading, time
thread = threading.Thread(target=lambda: __import__("plaidml"))
thread.start()
while not os.path.exists("loads"):
    time.sleep(0.05)
if (child := os.fork()) == 0:
    import pyopencl
    os._exit(0)
print(os.waitpid(child, 0)[1])
"""
    del os.environ["CLRESOLVE_QUIET"]
    done = run(venv / "bin/python", "-c", script, timeout=300)
    assert done.stdout == "0\n"
    assert "clresolve is waiting for the OpenCL drivers" in done.stderr


def test_it_runs_no_file_of_the_users_and_leaves_no_trace(machine, venv):
    machine.fake("broken", fault="segv")
    for name in ("signal", "json", "subprocess", "selectors", "ctypes", "_ctypes", "warnings", "sysconfig", "binascii"):
        Path(name + ".py").write_text(f"print('ran {name}')")
    Path("plaidml.py").touch()
    Path("gputools.py").touch()
    script = """
import os, sys, plaidml
assert os.environ["CLRESOLVE_HOOKED"]
del sys.path[0]
import importlib, importlib.util
sys.path.append("")
importlib.reload(plaidml)
spec = importlib.util.find_spec("gputools")
spec.loader = importlib.util.LazyLoader(spec.loader)
lazy = sys.modules["gputools"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(lazy)
print({type(loader).__name__ for module in (plaidml, lazy) for loader in (module.__loader__, module.__spec__.loader)})
"""
    assert python(venv, script).stdout == "{'SourceFileLoader'}\n"


def test_off_holds_when_the_program_has_gone(machine, venv):
    machine.pocl()
    cli("use", "off")
    (venv / "bin/clresolve").unlink()
    os.environ["PATH"] = "/usr/bin"
    refused = python(venv, COMPUTE, code=1).stderr
    assert "The stored choice has switched OpenCL off" in refused
    assert "PLATFORM_NOT_FOUND_KHR" in refused
    (machine.home / ".local/share/clresolve/clresolve-state/choice.json").unlink()
    assert COMPUTED in python(venv, COMPUTE).stdout
