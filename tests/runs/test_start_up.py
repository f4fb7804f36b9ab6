"""What makes a command start sooner: the cache of compiled code, and MLflow in a second process."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from genefill.tracking import store_process, tag_names
from genefill.tracking.errors import StoreError
from genefill.tracking.recording import Recording

COMPILING = """
import jax
from genefill.support.compiled import keep_compiled

events = []
jax.monitoring.register_event_listener(lambda event, **details: events.append(event))
keep_compiled()
assert jax.jit(lambda x: 2 * x + 1)(3.0) == 7
print("reused" if "/jax/compilation_cache/cache_hits" in events else "compiled")
"""


def printed_by(code, **variables):
    environment = os.environ | variables
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=environment, stderr=subprocess.STDOUT, text=True).strip()


def test_compiled_code_is_reused_only_while_it_is_private_and_whole():
    assert printed_by(COMPILING, GENEFILL_COMPILED="kept") == "compiled"
    assert printed_by(COMPILING, GENEFILL_COMPILED="kept") == "reused"
    (folder,) = Path("kept").iterdir()

    folder.chmod(0o777)
    assert printed_by(COMPILING, GENEFILL_COMPILED="kept") == "compiled"
    folder.chmod(0o700)
    for entry in folder.glob("*-cache"):
        entry.write_bytes(entry.read_bytes()[:100])
    assert printed_by(COMPILING, GENEFILL_COMPILED="kept") == "compiled"


@pytest.mark.parametrize("setting", ["off", "a_file/kept"])
def test_a_cache_that_is_off_or_cannot_be_made_is_done_without(setting):
    Path("a_file").touch()
    assert printed_by(COMPILING, GENEFILL_COMPILED=setting, XDG_CACHE_HOME=str(Path.cwd())) == "compiled"
    assert list(Path().iterdir()) == [Path("a_file")]


def test_python_callers_keep_their_own_settings(runs):
    code = "import genefill, jax; genefill.run(['solver=mean']); print(jax.config.jax_compilation_cache_dir)"
    assert printed_by(code, GENEFILL_COMPILED="kept") == "None"
    assert not Path("kept").exists()


def test_the_second_process_outlasts_signals_passes_errors_on_and_may_be_lost(runs, monkeypatch):
    process = store_process._StoreProcess()
    monkeypatch.setattr(store_process, "_current", process)
    try:
        Path("a_file").touch()
        with pytest.raises(StoreError, match=r"can't use the MLflow store at .*a_file"):
            store_process.open_store("a_file/store", "genefill")

        second = psutil.Process(process._process.pid)
        recording = Recording(store_process.open_store(None, "genefill"))
        with pytest.raises(KeyboardInterrupt), recording.running("stopped", {}):
            recording.log(params={"seed": 3}, metrics={"rmse": 0.5})
            second.send_signal(signal.SIGTERM)
            raise KeyboardInterrupt
        (run,) = runs()
        assert (run.info.status, run.data.params, run.data.metrics) == ("KILLED", {"seed": "3"}, {"rmse": 0.5})
        assert run.data.tags[tag_names.OWNER].split()[1] == str(os.getpid())

        with recording.running("lost", {}):
            second.kill()
            recording.log(metrics={"rmse": 0.5})
        assert "can't use the MLflow store" in str(recording.lost)
    finally:
        process.stop()


@pytest.mark.skipif(os.process_cpu_count() == 1, reason="one core gains nothing by a second process")
def test_a_run_is_recorded_without_importing_mlflow_or_scikit_learn(runs):
    code = (
        "import sys; from genefill.cli.main import main; main(['run', 'solver=mean']);"
        "print({'mlflow', 'sklearn'} & set(sys.modules))"
    )
    assert printed_by(code).endswith("set()")
    (run,) = runs()
    assert run.info.status == "FINISHED"
    assert "negative_aupr" in run.data.metrics
