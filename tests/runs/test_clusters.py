"""Sweeps on other processes and servers: dead jobs, time limits, secrets, addresses and memory limits."""

import base64
import os
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

import genefill
from genefill.runs.hydra.composer import Composer
from genefill.runs.sweeps import cluster
from genefill.support import cgroups, resources
from genefill.tracking import location

# Importing it closes every logging handler, and within a test one of those would close pytest's captured stderr.
pytest.importorskip("submitit")

SMALL = ["dataset.genes=30", "dataset.library=40"]
CHILDREN = "tags.`genefill.solver` != ''"
JOBLIB = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
SUBMITIT = ["hydra/launcher=submitit_local"]
PASSWORD = "hunter2xyzzy"

UNRULY_SOLVER = """
import ctypes
import os
import sys
from pathlib import Path

import numpy as np

import genefill


class Unruly:
    kinds = ("interactions", "expression")
    outputs = ("estimate",)

    def __init__(self):
        if Path("exit-early").exists():
            sys.exit(0)

    def fit(self, problem):
        with open("calls", "a") as calls:
            print(problem.seed, os.getpid(), os.environ.get("XLA_PYTHON_CLIENT_PREALLOCATE"), file=calls)
        if Path("exit").exists():
            sys.exit(0)
        if Path(f"die-{problem.seed}").exists():
            print("last words", file=sys.stderr, flush=True)
            os._exit(0)
        if Path(f"freeze-{problem.seed}").exists():
            # This holds Python's lock, and goes on through any signal.
            libc = ctypes.PyDLL(None)
            mutex = ctypes.create_string_buffer(128)
            libc.pthread_mutex_lock(mutex)
            libc.pthread_mutex_lock(mutex)
        return genefill.Fit(estimate=np.zeros(problem.shape))
"""

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs submitit, or C's pthreads")


@pytest.fixture
def unruly(plugins, monkeypatch):
    """The arguments that choose a solver which misbehaves if certain files exist."""
    (plugins / "unruly_solver.py").write_text(UNRULY_SOLVER)
    (plugins / "solver" / "unruly.yaml").write_text("_target_: unruly_solver.Unruly\n")
    monkeypatch.delitem(sys.modules, "unruly_solver", raising=False)
    monkeypatch.delenv("XLA_PYTHON_CLIENT_PREALLOCATE", raising=False)
    return [*SMALL, "solver=unruly", "-cd", plugins]


def calls():
    """The seed, the process and the setting for GPUs of each call of the solver."""
    return [line.split() for line in Path("calls").read_text().splitlines()]


def statuses(runs):
    return sorted((run.data.params["seed"], run.info.status) for run in runs(where=CHILDREN))


def causes(runs):
    return [run.data.tags["genefill.cause"] for run in runs(where=f"{CHILDREN} and attributes.status = 'FAILED'")]


@needs_posix
def test_a_dead_job_takes_no_other_with_it(cli, runs, unruly):
    Path("die-0").touch()
    settings = ["hydra.sweeper.max_batch_size=2", "hydra.sweep.dir=scratch"]
    status, output = cli("run", "-m", "seed=0,1,2", *SUBMITIT, *settings, *unruly)
    assert status == 1
    assert statuses(runs) == [("0", "KILLED"), ("1", "FINISHED"), ("2", "FINISHED")]
    assert sorted((seed, preallocates) for seed, _, preallocates in calls()) == [(seed, "false") for seed in "012"]

    last, *earlier = runs(where=CHILDREN)
    assert all(run.info.end_time < last.info.start_time for run in earlier if run.info.status == "FINISHED")

    log = Path(output.partition("has its log in ")[2].partition(")")[0])
    assert "last words" in log.read_text()
    assert len(list(Path("scratch").rglob("metrics.json"))) == 2
    assert not Path("outputs").exists()
    assert not list(Path().rglob(".tasks"))


@needs_posix
def test_an_interrupted_sweep_cancels_its_jobs(runs, plugins, spawn_until_hanging):
    Path("hang-0").touch()
    overrides = ["solver=toy", "seed=0,1", *SUBMITIT, "hydra.sweeper.max_batch_size=1"]
    process = spawn_until_hanging("run", "-m", *SMALL, *overrides, "-cd", plugins)
    (mailbox,) = Path().rglob(".tasks")
    assert mailbox.stat().st_mode & 0o077 == 0
    workers = psutil.Process(process.pid).children(recursive=True)

    process.send_signal(signal.SIGTERM)
    assert process.wait() == 130
    _, alive = psutil.wait_procs(workers, timeout=20)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    assert statuses(runs) == [("0", "KILLED")]
    assert not mailbox.exists()


@needs_posix
@pytest.mark.parametrize(
    ("printed", "largest"),
    [("MaxArraySize = 40", 40), ("MaxArraySize = 40\nSchedulerParameters = max_array_tasks=7", 7), ("", 1001)],
)
def test_slurm_is_asked_for_its_largest_array(tmp_path, monkeypatch, printed, largest):
    scontrol = tmp_path / "scontrol"
    scontrol.write_text(f"#!/bin/sh\necho '{printed}'\n")
    scontrol.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert cluster.largest_array() == largest


@pytest.mark.parametrize(
    "setting", ["hydra.sweep.dir=${seed}", "hydra.sweeper.max_batch_size=0", "hydra.launcher.tasks_per_node=2"]
)
def test_a_setting_that_cannot_be_honoured_is_refused(cli, runs, setting):
    status, output = cli("run", "-m", *SMALL, *SUBMITIT, setting)
    assert status == 2
    assert setting.partition("=")[0] in output
    assert runs() == []


@needs_posix
@pytest.mark.parametrize("launcher", [[], JOBLIB], ids=["basic", "joblib"])
def test_a_frozen_run_is_stopped_and_the_sweep_goes_on(cli, runs, unruly, launcher):
    Path("freeze-0").touch()
    status, output = cli("run", "-m", "seed=0,1", "time_limit=10", *launcher, *unruly)
    assert status == 1
    assert statuses(runs) == [("0", "FAILED"), ("1", "FINISHED")]
    assert causes(runs) == ["it was stopped at its time limit of 10 s"]
    assert "seed=0: it was stopped at its time limit" in output
    assert not any(psutil.pid_exists(int(pid)) for seed, pid, _ in calls() if seed == "0")

    Path("freeze-0").unlink()
    assert "1 finished, 1 reused" in cli("run", "-m", "seed=0,1", *unruly).output
    assert calls()[-1][1] == str(os.getpid()), "with no limit, no other process is started"


@needs_posix
def test_a_single_run_has_the_time_limit_too(cli, runs, unruly):
    Path("freeze-0").touch()
    assert cli("run", "time_limit=1", *unruly) == (2, "genefill: it was stopped at its time limit of 1 s\n")
    assert causes(runs) == ["it was stopped at its time limit of 1 s"]
    assert "time_limit" in cli("run", "time_limit=0").output


@pytest.mark.parametrize("when", ["exit", "exit-early"])
def test_a_plugin_that_exits_has_failed(cli, runs, plugins, unruly, when):
    Path(when).touch()
    Path("m.csv").write_text("gene,a,b\n" + "".join(f"g{row},{row}.5,2.5\n" for row in range(20)) + "last,,1.5\n")
    for command in [
        ["run", *unruly],
        ["run", "-m", *unruly],
        ["check", "--update", "--baseline", "b.json", "dataset=synthetic", "missingness=random", *unruly],
        ["complete", "m.csv", "--solver", "unruly", "--config-dir", plugins],
    ]:
        status, output = cli(*command)
        assert status != 0
        assert "sys.exit(0)" in output
    assert {run.info.status for run in runs()} == {"FAILED"}
    with pytest.raises(RuntimeError, match=r"sys\.exit"):
        genefill.run([*SMALL, "solver=unruly"], config_dir=plugins)


@pytest.fixture
def server_with_password(runs, monkeypatch):
    """The host and port of MLflow's own server, on the store in mlruns/, behind a check of the password."""
    from mlflow.server import app, handlers

    monkeypatch.setattr(handlers, "_tracking_store", None)
    handlers._get_tracking_store(location.resolved(None), Path("served").resolve().as_uri())
    expected = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()

    class Gate(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, reply = 401, b"who are you?"
            if self.headers.get("Authorization") == expected:
                response = app.test_client().open(
                    self.path, method=self.command, data=body, content_type="application/json"
                )
                status, reply = response.status_code, response.data
            self.send_response(status)
            self.end_headers()
            self.wfile.write(reply)

        do_GET = do_POST = answer

        def log_message(self, *arguments): ...

    with ThreadingHTTPServer(("127.0.0.1", 0), Gate) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@needs_posix
@pytest.mark.parametrize("launcher", [SUBMITIT, JOBLIB], ids=["submitit", "joblib"])
def test_workers_log_in_and_the_password_is_in_no_file(
    runs, plugins, spawn_until_hanging, server_with_password, launcher
):
    def files_with_password():
        return [path for path in Path().rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]

    Path("hang-0").touch()
    overrides = [f"tracking.uri=http://me:{PASSWORD}@{server_with_password}", "hydra.output_subdir=.hydra"]
    process = spawn_until_hanging("run", "-m", *SMALL, "solver=toy", *launcher, *overrides, "-cd", plugins)
    assert list(Path().rglob("0.task")), process.stdout.read()
    assert files_with_password() == []

    Path("hang-0").unlink()
    output = process.stdout.read()
    assert process.wait() == 0, output
    assert statuses(runs) == [("0", "FINISHED")]
    assert PASSWORD not in output
    assert files_with_password() == []


def test_a_refused_password_is_not_printed(cli, server_with_password):
    status, output = cli("run", *SMALL, f"tracking.uri=http://me:wrong,{PASSWORD}@{server_with_password}/")
    assert status == 2
    assert "401" in output
    assert PASSWORD not in output


@pytest.mark.parametrize("uri", [f"postgresql://me:{PASSWORD}/x@db/runs", f"postgresql://db/runs?password={PASSWORD}"])
def test_every_form_of_password_is_known_as_one(uri):
    assert location.has_secret(uri)
    assert location.shown(uri) == "postgresql://db/runs"
    assert PASSWORD not in location.without_secret(f"no good: {uri}, nor {PASSWORD!r}", uri)


def test_an_address_in_a_grid_is_in_no_name(plugins):
    (plugins / "experiment").mkdir()
    (plugins / "experiment" / "study.yaml").write_text(f"grids:\n- tracking.uri: http://me:{PASSWORD}@127.0.0.1\n")
    (job,) = Composer(plugins).plan(["experiment=study"]).jobs
    assert PASSWORD in job.uri
    assert PASSWORD not in f"{job.name} {job.title} {job.params}"


@pytest.mark.parametrize(
    "uri",
    ["databricks", "databricks://team", "databricks-uc", "arn:aws:sagemaker:us-east-1:1:mlflow-tracking-server/x"],
)
def test_a_hosted_store_is_no_folder(uri):
    assert location.resolved(Composer().single([f"tracking.uri={uri}"]).uri) == uri
    assert location.database(location.resolved("databricks-runs")) == Path("databricks-runs/mlflow.db").resolve()


@pytest.mark.parametrize("name", ["2024_01", "007", "1e3", "true", "False", "0", "1.50", "plain"])
def test_an_experiments_name_stays_as_typed(name):
    assert Composer().single([f"tracking.experiment={name}"]).experiment == name


VERSION_2_TREE = {
    "proc/self/cgroup": "0::/slurm/job_7/step_0\n",
    "sys/fs/cgroup/slurm/job_7/step_0/memory.max": "max\n",
    "sys/fs/cgroup/slurm/job_7/memory.max": "4000\n",
    "sys/fs/cgroup/slurm/job_7/memory.current": "1500\n",
    "sys/fs/cgroup/slurm/job_7/memory.stat": "anon 1000\nactive_file 200\ninactive_file 300\n",
    "sys/fs/cgroup/slurm/job_8/memory.max": "10\n",
    "sys/fs/cgroup/slurm/memory.max": "9000\n",
    "sys/fs/cgroup/slurm/memory.current": "7000\n",
}
VERSION_1_TREE = {
    "proc/self/cgroup": "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7\n0::/\n",
    "sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes": "4000\n",
    "sys/fs/cgroup/memory/slurm/job_7/memory.usage_in_bytes": "1500\n",
    "sys/fs/cgroup/memory/slurm/job_7/memory.stat": "total_rss 1000\ntotal_inactive_file 500\n",
    "sys/fs/cgroup/memory/other/memory.limit_in_bytes": "10\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "9000\n",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": "7000\n",
}


@pytest.mark.parametrize("tree", [VERSION_1_TREE, VERSION_2_TREE], ids=["v1", "v2"])
def test_memory_is_limited_by_the_jobs_group_and_those_above_it(tmp_path, monkeypatch, tree):
    assert cgroups.memory_left(tmp_path) == []
    for name, text in tree.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    left = cgroups.memory_left(tmp_path)
    assert left == [3000, 2000]
    monkeypatch.setattr(cgroups, "memory_left", lambda: left)
    assert resources.free_memory() == 2000


def test_a_file_address_names_the_folder_that_it_was_made_from():
    folder = Path("my runs").resolve()
    assert location.database(location.resolved(folder.as_uri())) == folder / "mlflow.db"
    assert location.resolved("file:./my%20runs") == location.resolved(folder.as_uri())
