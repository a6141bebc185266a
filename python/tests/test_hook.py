"""The wheel's start-up hook, in real environments."""

import os
from pathlib import Path

from rig import COMPUTE, COMPUTED, cli, publish, python, run, system_pocl

DEVICE = "import pyopencl; print(pyopencl.create_some_context(interactive=False).devices[0].name)"


def spy(app):
    """Put a script in the program's place that logs each call, and return the log."""
    program, log = app / "bin/clresolve", Path("calls").absolute()
    real = program.rename(Path("clresolve").absolute())
    program.write_text(f'#!/bin/sh\necho "$@" >>{log}\nexec {real} "$@"\n')
    program.chmod(0o755)
    log.touch()
    return log


def test_the_wheel_alone_makes_a_conda_environment_compute(oldest_conda_env):
    system_pocl()
    del os.environ["OCL_ICD_VENDORS"]
    without = python(oldest_conda_env, COMPUTE, code=1, env={**os.environ, "CLRESOLVE_NO_HOOK": "1"})
    assert "PLATFORM_NOT_FOUND_KHR" in without.stderr
    done = python(oldest_conda_env, COMPUTE, "-I")
    assert (done.stdout.strip(), "OpenCLWarning" in done.stderr) == (COMPUTED, False)

    os.environ["CONDA_PREFIX"] = str(oldest_conda_env)
    report = cli("check", "pyopencl", "--prove", program=oldest_conda_env / "bin/clresolve")
    assert [(s["status"], s["proved"]) for s in report["software"]] == [("ready", True)]
    assert cli("check")["status"] == "ready"
    os.environ["CLRESOLVE_NO_HOOK"] = "1"
    assert cli("check", "pyopencl", code=3)["status"] == "needs-run"


def test_the_proof_passes_in_a_venv_and_does_not_recurse(machine, venv):
    machine.pocl()
    log = spy(venv)
    os.environ["VIRTUAL_ENV"] = str(venv)
    assert cli("check", "pyopencl", "--prove", program=venv / "bin/clresolve")["software"][0]["proved"] is True
    assert len(log.read_text().splitlines()) <= 2


def test_it_waits_for_a_real_import_and_changes_nothing_on_a_healthy_machine(machine, venv):
    machine.pocl()
    os.environ["POCL_DEVICES"] = "pthread basic"
    log = spy(venv)
    python(
        venv,
        """
import sys
assert not {"json", "subprocess", "clresolve", "_clresolve_hook.launch"} & set(sys.modules)
import importlib.util
assert importlib.util.find_spec("pyopencl")
try:
    import plaidml
except ImportError:
    pass
""",
    )
    assert log.read_text() == ""

    view = "import os; before = set(os.environ.items()); import pyopencl\n"
    view += "print(sorted(before ^ set(os.environ.items())), type(pyopencl.__spec__.loader), type(pyopencl.__loader__))\n"
    hooked = python(venv, view + DEVICE)
    assert len(log.read_text().splitlines()) == 1
    run(venv / "bin/python", "-m", "pip", "uninstall", "--yes", "clresolve")
    plain = python(venv, view + DEVICE)
    assert (hooked.stdout, hooked.stderr) == (plain.stdout, plain.stderr)
    assert not list(venv.glob("lib/*/site-packages/*clresolve*"))


def test_a_crashing_driver_is_left_out(machine, venv):
    machine.pocl()
    machine.fake("broken", fault="segv")
    assert python(venv, COMPUTE, code=None, env={**os.environ, "CLRESOLVE_NO_HOOK": "1"}).returncode < 0
    assert COMPUTED in python(venv, COMPUTE).stdout


def test_the_stored_choice_holds(machine, venv):
    machine.pocl()
    os.environ["POCL_DEVICES"] = "pthread basic"
    devices = cli("probe")["devices"]
    for device in devices:
        cli("use", device["id"])
        assert python(venv, DEVICE).stdout.strip() == device["name"]

    # A launch by hand wins, whereas a program that restarts itself gets the new choice.
    program = venv / "bin/clresolve"
    assert (
        run(program, "run", "--device", devices[0]["id"], "--", venv / "bin/python", "-c", DEVICE).stdout.strip()
        == devices[0]["name"]
    )
    restart = f"import clresolve, os, sys, pyopencl; clresolve.use({devices[0]['id']!r})\n"
    restart += f"os.execl(sys.executable, sys.executable, '-c', {DEVICE!r})"
    assert python(venv, restart).stdout.strip() == devices[0]["name"]

    cli("use", "none")
    off = python(venv, "import clresolve, pyopencl; print(len(clresolve.devices())); pyopencl.get_platforms()", code=1)
    assert off.stdout == "2\n"
    assert "PLATFORM_NOT_FOUND_KHR" in off.stderr
    assert "the stored choice has switched OpenCL off" in off.stderr


def test_one_warning_gives_the_cause_and_the_fix_before_the_stack_trace(venv):
    stderr = python(venv, COMPUTE, code=1).stderr
    assert stderr.count("OpenCLWarning") == 1
    assert stderr.startswith("<string>:2: OpenCLWarning: ")
    assert stderr.index("\nFix: ") < stderr.index("Traceback")
    assert "OpenCLWarning" in python(venv, "import warnings; warnings.simplefilter('error', UserWarning); import pyopencl").stderr
    quiet = "import clresolve, warnings; warnings.simplefilter('ignore', clresolve.OpenCLWarning); import pyopencl"
    assert python(venv, quiet).stderr == ""


def test_a_later_import_that_needs_more_is_warned_of(machine, venv):
    machine.fake("single", device="No doubles", extensions="cl_khr_icd")
    publish("mot", {"mot/__init__.py": ""})
    run(venv / "bin/python", "-m", "pip", "install", "--no-index", "mot-1.0.0-py3-none-any.whl")
    assert python(venv, "import pyopencl").stderr == ""
    assert "double precision" in python(venv, "import pyopencl; import mot").stderr


def test_software_with_a_fallback_is_not_warned_of_what_it_imports(venv):
    publish("sasmodels", {"sasmodels/__init__.py": "", "sasmodels/kernelcl.py": "import pyopencl"})
    run(venv / "bin/python", "-m", "pip", "install", "--no-index", "--ignore-installed", "sasmodels-1.0.0-py3-none-any.whl")
    assert python(venv, "import sasmodels.kernelcl").stderr == ""
    assert "OpenCLWarning" in python(venv, "import sasmodels, pyopencl").stderr


def test_no_other_device_stands_in_for_one_that_is_not_here(machine, venv):
    machine.fake("gpu")
    cli("use", cli("probe")["devices"][0]["id"])
    (machine.vendors / "gpu.icd").unlink()
    machine.pocl()
    refused = python(venv, DEVICE, code=1).stderr
    assert "clresolve use" in refused
    assert "PLATFORM_NOT_FOUND_KHR" in refused


WORKERS = """
import multiprocessing, sys
import pyopencl

def platforms(_):
    try:
        return len(pyopencl.get_platforms())
    except pyopencl.LogicError:
        return 0

if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(set(pool.map(platforms, range(4))))
"""


def test_workers_get_the_launch_and_repeat_no_warning(machine, venv):
    Path("workers.py").write_text(WORKERS)
    assert run(venv / "bin/python", "workers.py").stderr.count("OpenCLWarning") == 1
    machine.fake("good")
    machine.fake("broken", fault="segv")
    assert run(venv / "bin/python", "workers.py", timeout=300).stdout == "{1}\n" * 3


def test_it_survives_a_missing_or_broken_program(machine, venv):
    machine.pocl()
    program = venv / "bin/clresolve"
    program.unlink()
    os.environ["PATH"] = "/usr/bin"
    assert python(venv, "import pyopencl; pyopencl.get_platforms()").stderr == ""
    for script in ("#!/bin/sh\necho noise; echo noise >&2; exit 1", "#!/bin/sh\necho '[]'", "not a program"):
        program.write_text(script)
        program.chmod(0o755)
        done = python(venv, "import pyopencl; pyopencl.get_platforms()")
        assert done.stdout + done.stderr == ""


def test_the_start_file_is_enough_on_a_python_that_reads_it(machine, conda_env):
    env = conda_env("python=3.15")
    machine.fake("gpu")
    cli(
        "install", publish("plain", {"plain.py": ""}, wheel=False, artifact="paths: {python: [.]}"), "--app", env, "--prefix", "p"
    )
    cli("use", "none", "--prefix", "p")
    show = "import os, plain, clresolve; print(os.environ['CLRESOLVE_DEVICE'], clresolve.use().choice)"
    assert python(env, show, "-W", "error").stdout == "none none\n"
    for file in env.glob("lib/python3.15/site-packages/clresolve*.pth"):
        file.unlink()
    assert python(env, show, "-W", "error").stdout == "none none\n"
