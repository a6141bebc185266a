"""The hook that a prefix gives its application, which has no wheel."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from rig import COMPUTE, COMPUTED, PROGRAM, cli, lacks, publish, python, run

NO_PLATFORM = "PLATFORM_NOT_FOUND_KHR"


def test_a_plugin_is_ready_and_computes_beside_a_crashing_driver(machine, app):
    machine.pocl()
    machine.fake("broken", fault="segv")
    program = shutil.copy(PROGRAM, "my clresolve")
    manifest = publish("doubler", {"doubler.py": COMPUTE})
    assert cli("install", manifest, "--prefix", "p", "--app", app, program=Path(program).absolute())["status"] == "ready"
    assert COMPUTED in python(app, "import doubler").stdout
    for question in (["check", "--prefix", "p"], ["check", "pyopencl", "--app", app], ["list", "--prefix", "p"]):
        report = cli(*question)
        assert {user["status"] for user in report["plugins"] or report["software"]} == {"ready"}

    cli("use", "none", "--app", app)
    assert cli("use", "--prefix", "p")["choice"] == "none"
    assert NO_PLATFORM in python(app, "import doubler", code=1).stderr
    cli("use", "auto", "--prefix", "p", program=Path(program).absolute())

    # With its program gone the hook can do nothing, and the verdict says so until the next install.
    os.remove(program)
    assert cli("check", "--prefix", "p", code=3)["status"] == "needs-run"
    assert cli("install", "--prefix", "p")["status"] == "ready"
    assert COMPUTED in python(app, "import doubler").stdout

    cli("remove", "doubler", "--prefix", "p")
    assert not list(app.glob("lib/*/site-packages/*"))


def test_a_choice_alone_names_the_application(machine, app):
    machine.pocl()
    cli("use", "none", "--prefix", "p", "--app", app)
    assert NO_PLATFORM in python(app, COMPUTE, code=1).stderr
    shutil.move("p", "elsewhere")
    done = python(app, "import pyopencl; pyopencl.get_platforms()")
    assert done.stdout + done.stderr == ""
    shutil.move("elsewhere", "p")
    cli("use", "auto", "--prefix", "p")
    assert not list(app.glob("lib/*/site-packages/*"))


def test_the_prefix_wins_over_the_default_one(machine, venv):
    machine.pocl()
    cli("use", "none")
    assert NO_PLATFORM in python(venv, COMPUTE, code=1).stderr
    cli("install", publish("doubler", {"doubler.py": COMPUTE}), "--prefix", "p", "--app", venv)
    assert COMPUTED in python(venv, COMPUTE).stdout


@pytest.mark.parametrize("copy", ["wheel", "prefix"])
def test_each_copy_warns_with_the_packages_class_and_does_not_import_the_package(venv, copy):
    if copy == "prefix":
        cli("use", "none", "--prefix", "p", "--app", venv)
    catch = "import sys, warnings\nwith warnings.catch_warnings(record=True) as caught: import pyopencl\n"
    catch += f"assert any(f.__module__.startswith('_clresolve_hook_') for f in sys.meta_path) == {copy == 'prefix'}\n"
    same_class = "import clresolve\nassert [w.category for w in caught] == [clresolve.OpenCLWarning]"
    python(venv, catch + "assert 'clresolve' not in sys.modules\n" + same_class)
    python(venv, "import clresolve\n" + catch + same_class)
    assert "OpenCLWarning" in python(venv, "import pyopencl").stderr
    # Python reads -W before it adds site-packages to the path.
    os.environ["PYTHONPATH"] = str(next(venv.glob("lib/*/site-packages")))
    assert python(venv, "import pyopencl", "-W", "ignore::clresolve.OpenCLWarning").stderr == ""


def test_a_driver_package_reaches_a_plugin_that_opens_opencl_itself(machine, app):
    library = machine.fake("packaged", type="cpu", device="Packaged")
    (machine.vendors / "packaged.icd").unlink()
    files = {"lib/libcpu.so": library.read_bytes(), "lib/libcpu.so.conf": Path(f"{library}.conf").read_text()}
    driver = publish("cpu", files, needs="", wheel=False, more="provides: {icd: lib/libcpu.so, version: '1.2', device: cpu}")
    count = "import ctypes; n = ctypes.c_uint()\n"
    count += "ctypes.CDLL('libOpenCL.so.1').clGetPlatformIDs(0, None, ctypes.byref(n)); print(n.value)"
    assert cli("install", driver, publish("counter", {"counter.py": count}), "--prefix", "p", "--app", app)["status"] == "ready"
    assert python(app, "import counter").stdout == "1\n"


def test_a_plugins_libraries_are_loaded_but_not_promised(machine, app):
    machine.fake("good")
    machine.fake("broken", fault="segv")
    gcc = shutil.which("gcc") or lacks("gcc")
    run(gcc, "-shared", "-Wl,-soname,libz9.so", "-o", "libz9.so", write("z.c", "int z(void) { return 42; }"))
    run(
        gcc,
        "-shared",
        "-Wl,-soname,liba9.so",
        "-o",
        "liba9.so",
        write("a.c", "int z(void); int a(void) { return z(); }"),
        "libz9.so",
    )
    files = {f"lib/{name}": Path(name).read_bytes() for name in ("liba9.so", "libz9.so")}
    files["site/native.py"] = "import ctypes; print(ctypes.CDLL('liba9.so').a())"
    manifest = publish("native", files, wheel=False, artifact="paths: {lib: [lib], python: [site]}")
    assert cli("install", manifest, "--prefix", "p", "--app", app)["status"] == "needs-run"
    assert python(app, "import pyopencl, native").stdout == "42\n"


def write(name, text):
    Path(name).write_text(text)
    return name


def test_a_wheel_that_lacks_a_requirement_is_not_ready(machine, app):
    machine.fake("gpu")
    url = "https://example.org/base-1.0.0-py3-none-any.whl"
    manifest = publish("top", {"top.py": ""}, requires=[f"base @ {url}"])
    assert cli("install", manifest, "--prefix", "p", "--app", app)["status"] == "incomplete"
    assert cli("list", "--prefix", "p")["plugins"][0]["status"] == "incomplete"
    report = cli("check", "--prefix", "p", code=3)
    assert report["plugins"][0]["status"] == "incomplete"
    assert any(f"'base @ {url}'" in command for f in report["findings"] for fix in f["fixes"] for command in fix["commands"])
    assert cli("check", "top", "--prefix", "p", code=3)["status"] == "incomplete"

    publish("base", {"base.py": ""})
    run(app / "bin/python", "-m", "pip", "install", "--no-index", "base-1.0.0-py3-none-any.whl")
    assert cli("check", "--prefix", "p")["status"] == "ready"
    assert cli("install", "--prefix", "p")["status"] == "ready"
    assert cli("list", "--prefix", "p")["plugins"][0]["status"] == "ready"


def test_a_plugins_import_warns_of_its_own_needs_and_no_other_import_does(machine, app):
    machine.fake("gpu", extensions="cl_khr_fp64")
    cli("install", publish("exact", {"exact.py": "import pyopencl"}, needs="{double: true}"), "--prefix", "p", "--app", app)
    machine.fake("gpu", device="Cheap card", extensions="cl_khr_icd")
    assert python(app, "import pyopencl").stderr == ""
    stderr = python(app, "import pyopencl, exact").stderr
    assert stderr.count("OpenCLWarning") == 1
    assert "exact 1.0.0 cannot run here" in stderr
    assert "Cheap card" in stderr

    cli("use", "none", "--prefix", "p")
    assert "switched OpenCL off" in python(app, "import exact").stderr


@pytest.mark.parametrize("first", ["pass", "import os; os.closerange(3, 256)"])
def test_gc_spares_the_plugins_of_a_python_that_has_yet_to_import_them(machine, app, first):
    machine.pocl()
    cli("install", publish("doubler", {"doubler.py": COMPUTE}), "--prefix", "p", "--app", app)
    code = first + "; print(flush=True); input(); import doubler"
    with subprocess.Popen([app / "bin/python", "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as waiting:
        waiting.stdout.readline()
        cli("remove", "doubler", "--prefix", "p")
        assert "still running" in cli("gc", "--prefix", "p")["findings"][0]["summary"]
        assert COMPUTED in waiting.communicate("\n")[0]
    cli("gc", "--prefix", "p")
    assert not list(Path("p").glob("packages/*"))


def test_the_lease_closes_no_file_of_a_daemon(machine, app):
    machine.pocl()
    cli("install", publish("doubler", {"doubler.py": COMPUTE}), "--prefix", "p", "--app", app)
    # The C library flushes these after Python has freed all that it can.
    code = """if True:
        import ctypes, os
        libc = ctypes.CDLL(None)
        libc.fopen.restype = ctypes.c_void_p
        os.closerange(3, 256)
        for _ in range(5):
            libc.fputs(b"x", ctypes.c_void_p(libc.fopen(b"log", b"a")))
    """
    python(app, code)
    assert Path("log").read_text() == "xxxxx"
