"""What `make slurm` tries on the cluster of sweep.sh, whose arrays hold four jobs. It takes the server's address."""

import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from genefill.tracking.store import Store

SERVER = sys.argv[1]
PASSWORD = "hunter2xyzzy"
PATIENCE_SECONDS = 300


def start_sweep(experiment, seeds, *overrides):
    uri = SERVER.replace("://", f"://me:{PASSWORD}@")
    command = ["genefill", "run", "-m", "-cd", "mine", "solver=toy", "dataset.genes=30", "dataset.library=40"]
    command += ["hydra/launcher=submitit_slurm", f"tracking.uri={uri}", f"tracking.experiment={experiment}"]
    # A shell has its background commands ignore Ctrl-C, and they would pass that on.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return subprocess.Popen([*command, f"seed=range({seeds})", *overrides], stderr=subprocess.PIPE, text=True)


def jobs(states):
    """The names, such as 7_0, of Slurm's jobs in these states."""
    return subprocess.check_output(["squeue", "-h", "-r", "-t", states, "-o", "%i"], text=True).split()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.2)


def statuses(experiment):
    children = Store(SERVER, experiment).runs("tags.`genefill.solver` != ''")
    return sorted((int(run.data.params["seed"]), run.info.status) for run in children)


def kill_one_job_of_a_sweep_larger_than_an_array():
    Path("hang-0").touch()
    sweep = start_sweep("killed", 6)
    wait_until(Path("hanging").exists)
    assert jobs("pending"), "some of the array must still be queued"
    (victim,) = [job for job in jobs("running") if job.endswith("_0")]
    subprocess.run(["scancel", "--signal=KILL", victim], check=True)

    _, errors = sweep.communicate(timeout=PATIENCE_SECONDS)
    print(errors)
    assert sweep.returncode == 1
    assert statuses("killed") == [(0, "KILLED")] + [(seed, "FINISHED") for seed in range(1, 6)]
    array_sizes = Counter(job.partition("_")[0] for job in jobs("all"))
    assert sorted(array_sizes.values()) == [2, 4], array_sizes
    assert Path(errors.partition("has its log in ")[2].partition(")")[0]).is_file()
    assert PASSWORD not in errors


def stop_a_run_at_its_time_limit():
    sweep = start_sweep("limited", 2, "time_limit=15")
    _, errors = sweep.communicate(timeout=PATIENCE_SECONDS)
    print(errors)
    assert "time limit of 15 s" in errors
    assert statuses("limited") == [(0, "FAILED"), (1, "FINISHED")]


def interrupt_a_sweep():
    Path("hanging").unlink()
    Path("hang-1").touch()
    sweep = start_sweep("interrupted", 4)
    wait_until(Path("hanging").exists)
    assert jobs("pending")
    sweep.send_signal(signal.SIGINT)
    assert sweep.wait(PATIENCE_SECONDS) == 130
    assert jobs("pending") == []
    wait_until(lambda: not jobs("running,completing"))
    children = Store(SERVER, "interrupted").runs()
    endings = [(run.info.status, run.data.tags.get("genefill.cause")) for run in children]
    assert {status for status, _ in endings} == {"KILLED"}, endings


def find_no_password_and_no_mailbox():
    files = [path for folder in ("outputs", "../mlruns") for path in Path(folder).rglob("*") if path.is_file()]
    assert any(path.suffix == ".pkl" for path in files)
    assert [path for path in files if PASSWORD.encode() in path.read_bytes()] == []
    assert list(Path().rglob(".tasks")) == []


Path("mine/solver").mkdir(parents=True)
Path("mine/solver/toy.yaml").write_text("_target_: toy_solver.Toy\n")
shutil.copy(Path(__file__).parents[1] / "reference" / "toy_solver.py", "mine")
for scenario in (
    kill_one_job_of_a_sweep_larger_than_an_array,
    stop_a_run_at_its_time_limit,
    interrupt_a_sweep,
    find_no_password_and_no_mailbox,
):
    scenario()
    print(f"passed: {scenario.__name__.replace('_', ' ')}", flush=True)
