"""Fixtures. Start the tests with run_tests.py, which installs the wheel first."""

import json
import os
import shutil
import site
import sys
from pathlib import Path

import pytest
from rig import REAL_ENVIRON, Machine, lacks, run, tool

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


def pytest_addoption(parser):
    parser.addoption("--skips", type=Path, help="write what each skipped test needs to this file, as JSON")


def pytest_terminal_summary(terminalreporter, config):
    if file := config.getoption("--skips"):
        skipped = terminalreporter.stats.get("skipped", [])
        file.write_text(json.dumps({report.nodeid: report.longrepr[2].removeprefix("Skipped: needs ") for report in skipped}))


@pytest.fixture(scope="session", autouse=True)
def private_environment():
    """One that others could reach would keep its own prefix, and so one test's choice for the next."""
    os.chmod(sys.prefix, 0o700)


@pytest.fixture(scope="session")
def wheel():
    return next(Path(os.environ["CLRESOLVE_DIST"]).glob(f"*linux*{os.uname().machine}.whl"))


@pytest.fixture(scope="session")
def kernel_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("pocl")


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch, kernel_cache):
    """Give each test a home of its own and a machine with no drivers."""
    machine = Machine(tmp_path)
    before = dict(os.environ)
    for name in before:
        if name.startswith(("XDG_", "CONDA_", "VIRTUAL_ENV")):
            del os.environ[name]
    os.environ.update(HOME=str(machine.home), OCL_ICD_VENDORS=str(machine.vendors), POCL_CACHE_DIR=str(kernel_cache))
    os.environ["CLRESOLVE_QUIET"] = "1"  # On a busy machine, any probe may take long enough to be told of.
    monkeypatch.chdir(tmp_path)
    yield machine
    os.environ.clear()
    os.environ.update(before)
    # A test's prefix must not go on naming the environment that all tests share.
    for pattern in ("clresolve-*.pth", "clresolve-*.start"):
        for file in Path(site.getsitepackages()[0]).glob(pattern):
            file.unlink()


@pytest.fixture
def app(tmp_path):
    """A venv of the system's Python, with its pyopencl and pip and without the wheel."""
    if not Path("/usr/lib/python3/dist-packages/pyopencl").exists():
        lacks("Debian's python3-pyopencl")
    folder = tmp_path / "the app's énv"
    run("/usr/bin/python3", "-m", "venv", "--system-site-packages", "--without-pip", folder)
    return folder


@pytest.fixture
def venv(app, wheel):
    """The same with the wheel."""
    run(app / "bin/python", "-m", "pip", "install", "--no-index", wheel)
    return app


@pytest.fixture(scope="session")
def conda_env(tmp_path_factory, wheel):
    """Return a function that makes a conda environment and installs the wheel in it."""
    made = []

    def make(*specs):
        made.append(tmp_path_factory.mktemp("conda") / "env")
        run(tool("micromamba"), "create", "-qy", "-p", made[-1], "-c", "conda-forge", "pip", *specs, env=REAL_ENVIRON)
        run(made[-1] / "bin/python", "-m", "pip", "install", "--no-index", wheel)
        return made[-1]

    yield make
    for folder in made:
        shutil.rmtree(folder)


@pytest.fixture(scope="session")
def oldest_conda_env(conda_env):
    """Has the oldest supported Python, and pyopencl with a loader that sees none of the system's drivers."""
    return conda_env("python=3.9", "pyopencl")
