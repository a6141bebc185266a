import dataclasses
import os
import sys
import threading
import time
from pathlib import Path

import pytest
from rig import COMPUTE, COMPUTED, PROGRAM, cli, publish, python, run

import clresolve


def test_results_have_the_keys_of_the_json(machine):
    machine.fake("gpu", device="Card", extensions="cl_khr_fp64")
    (device,) = clresolve.devices()
    (printed,) = cli("probe")["devices"]
    assert dataclasses.asdict(device) == {key: printed[key] for key in dataclasses.asdict(device)}
    assert (device.name, device.double) == ("Card", True)


def test_a_refusal_is_an_answer_and_reads_well():
    report = clresolve.check()
    assert (bool(report), report.status, report.exit_code) == (False, "failed", 3)
    cause = next(finding for finding in report.findings if finding.code != "need-unmet")
    assert cause.summary in str(report)
    assert "Fix: " + cause.fixes[0].summary in str(report)


def test_check_by_name_and_by_needs(machine):
    machine.pocl()
    report = clresolve.check("pyopencl")
    assert [(s.name, s.status, s.device, s.proved) for s in report.software] == [("pyopencl", "ready", "pocl-cpu", True)]
    assert [(s.basis, s.proved) for s in clresolve.check("pyopencl", quick=True).software] == [("predicted", None)]
    assert clresolve.check(double=True, quick=True)
    assert not clresolve.check(device_type="gpu", quick=True)
    assert clresolve.check("--version").exit_code in (2, 4)  # A name is never taken for a flag.


def test_trace_tells_what_a_script_did(machine, capsys):
    Path("work.py").write_text(COMPUTE)
    report = clresolve.trace("work.py")
    assert (report.exit_code, report.trace.exit_code) == (3, 1)
    assert "driver-missing" in [finding.code for finding in report.findings]
    machine.pocl()
    report = clresolve.trace([sys.executable, Path("work.py")])
    assert COMPUTED in capsys.readouterr().err
    assert [(s.name, s.basis, s.device) for s in report.software] == [("work.py", "observed", "pocl-cpu")]
    assert report.trace.processes[0].devices[0].kernels > 0
    with pytest.raises(clresolve.Error):
        clresolve.trace("./absent")


def test_a_drivers_text_stays_text(machine):
    machine.fake("odd", device="<script>\x1b[31m")
    report = clresolve.use(clresolve.devices()[0])
    assert "<script>" in str(report)
    assert "\x1b" not in str(report)
    assert "&lt;script&gt;" in report._repr_html_()
    assert "<script>" not in report._repr_html_()


def test_use_stores_a_choice_and_refuses_a_wrong_one(machine):
    machine.pocl()
    assert clresolve.use().choice == "auto"
    assert clresolve.use("none").changed
    with pytest.raises(clresolve.Error, match="pocl-cpu") as refusal:
        clresolve.use("voodoo-2")
    assert refusal.value.report.exit_code == 2
    assert clresolve.use().choice == "none"


def test_install_reports_progress_in_the_calling_thread(machine):
    machine.pocl()
    publish("doubler", {"doubler.py": COMPUTE})
    events = []
    report = clresolve.install(
        Path("doubler.yaml"), progress=lambda event: events.append((event.kind, threading.current_thread()))
    )
    assert (report.changed, report.plugins[0].device) == (True, "pocl-cpu")
    assert ("switch", threading.current_thread()) in events
    assert COMPUTED in python(sys.prefix, "import doubler").stdout


def test_cancel_stops_the_program_and_its_probe(machine):
    loads = machine.root / "loads"
    machine.fake("stuck", fault="hang", log=loads)
    cancel = threading.Event()

    def cancel_once_stuck():
        while not loads.exists() or not loads.read_text():
            time.sleep(0.01)
        cancel.set()

    threading.Thread(target=cancel_once_stuck, daemon=True).start()
    with pytest.raises(clresolve.Cancelled):
        clresolve.check(cancel=cancel)
    assert not any(Path("/proc", pid, "exe").exists() for pid in loads.read_text().split())


def test_fix_and_activate_in_a_conda_environment(machine, oldest_conda_env):
    del os.environ["OCL_ICD_VENDORS"]
    os.environ["CLRESOLVE_NO_HOOK"] = "1"
    assert COMPUTED in python(oldest_conda_env, "import clresolve; assert clresolve.activate().env\n" + COMPUTE).stdout
    python(oldest_conda_env, "import clresolve; assert not clresolve.fix(dry_run=True).repairs[0].applied")
    assert "PLATFORM_NOT_FOUND_KHR" in python(oldest_conda_env, COMPUTE, code=1).stderr
    try:
        python(oldest_conda_env, "import clresolve; assert clresolve.fix().changed")
        assert COMPUTED in python(oldest_conda_env, COMPUTE).stdout
    finally:
        python(oldest_conda_env, "import clresolve; assert clresolve.fix(undo=True).changed")


def test_the_program_is_found_wherever_pip_put_it(wheel, app, tmp_path):
    assert clresolve.find_binary() == str(PROGRAM)
    run(sys.executable, "-m", "clresolve", "use", "voodoo-2", code=2)
    run(sys.executable, "-m", "pip", "install", "--no-index", "--target", "target", wheel)
    found = python(app, "import clresolve; print(clresolve.find_binary())", env={**os.environ, "PYTHONPATH": "target"})
    assert found.stdout == f"{tmp_path}/target/bin/clresolve\n"
