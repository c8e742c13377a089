"""`{profile}` under real Open MPI, MPICH and Slurm, on one node, as a user who is not root."""

import os
import subprocess
from pathlib import Path

import pytest
from slurm_cluster import wait_for_the_queue
from users import only_as

pytestmark = only_as("ordinary")
RUNS = "SELECT instance, status, exit_code, elapsed_time, cpu_time, peak_memory FROM runs"
LAUNCHERS = {
    "openmpi": ["mpirun.openmpi", "--oversubscribe", "--mca", "btl", "self,vader"],
    "mpich": ["mpiexec.mpich", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1"],
}


@pytest.fixture
def tool(hotspotdb, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_oob_tcp_if_include", "lo")
    monkeypatch.setenv("UCX_TLS", "self,sm")
    for word in ["ends", "hangs", "grows", "crashes", "aborts", "solves", "starves"]:
        (hotspotdb.folder / word).write_text(word)
    return hotspotdb


def launcher(tool, mpi):
    source = Path(__file__).with_name("ring.c")
    subprocess.run([f"mpicc.{mpi}", "-O1", "-g", "-o", tool.folder / "ring", source], check=True)
    return LAUNCHERS[mpi]


def runs(tool):
    return {row["instance"]: row for row in tool.query(RUNS)}


def seconds(tool, instance):
    """The CPU time of the program's two functions."""
    rows = tool.query(f"SELECT function, cpu_time FROM hotspots WHERE instance = '{instance}'")
    times = {row["function"]: row["cpu_time"] for row in rows}
    return [times.get("heavy"), times.get("light")]


def processes(tool, instance):
    sql = f"""SELECT item, value FROM breakdowns JOIN runs USING (run_id)
              WHERE runs.instance = '{instance}' AND kind = 'process' AND metric = 'CPU Time'"""
    return {row["item"]: row["value"] for row in tool.query(sql)}


def assert_whole(tool, instance="ends"):
    assert seconds(tool, instance) == pytest.approx([0.9, 0.3], rel=0.25)
    assert sorted(processes(tool, instance)) == ["0", "1"]


def imbalance(tool):
    (row,) = [row for row in tool.query("threading") if row["scope"] == "process"]
    return row["imbalance"]


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_each_rank_is_a_part_and_waiting_in_mpi_is_no_work(tool, mpi):
    command = [*launcher(tool, mpi), "-n", "2", "{profile}", "./ring"]
    tool("record", "ends", "--warmup", "1", "--", *command)
    assert_whole(tool)
    (total,) = tool.query("SELECT value FROM run_metrics WHERE metric = 'CPU Time'")
    assert total["value"] == pytest.approx(sum(processes(tool, "ends").values()))
    # Loads of 0.9 and 0.3 give 1 - 0.6 / 0.9.
    assert imbalance(tool) == pytest.approx(1 / 3, abs=0.07)
    assert {row["module"] for row in tool.query("top", "--by", "module")}.isdisjoint(
        {"orterun", "mpiexec.hydra", "hydra_pmi_proxy", "hotspotdb"}
    )
    assert any("volatile" in (row["source"] or "") for row in tool.query("lines"))


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_however_a_run_ends_every_rank_keeps_its_profile(tool, mpi):
    command = [*launcher(tool, mpi), "-n", "2", "{profile}", "./ring"]
    inputs = ["hangs", "grows", "crashes", "aborts", "solves"]
    limits = ["--timeout", "6", "--memory-limit", "190M", "--ok-exit", "10"]
    assert tool.run("record", *inputs, *limits, "--", *command).returncode == 1
    ended = runs(tool)
    assert {name: (run["status"], run["exit_code"]) for name, run in ended.items()} == {
        "hangs": ("timeout", None),
        "grows": ("memout", None),
        "crashes": ("failed", 139),
        "aborts": ("failed", 3),
        "solves": ("ok", 10),
    }
    assert ended["hangs"]["elapsed_time"] >= 6
    assert seconds(tool, "hangs")[1] > 1
    assert sorted(processes(tool, "hangs")) == ["0", "1"]
    for instance in inputs[1:]:
        assert_whole(tool, instance)
    left = subprocess.run(["pgrep", "-f", str(tool.folder)], capture_output=True, check=False)
    assert left.stdout == b""


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_a_code_of_success_cuts_no_rank_short_unless_it_ends_the_program(tool, mpi):
    inputs = ["lingers", "leaves", "announces"]
    for word in inputs:
        (tool.folder / word).write_text(word)
    command = [*launcher(tool, mpi), "-n", "2", "{profile}", "./ring"]
    tool("record", *inputs, "--ok-exit", "10", "--timeout", "60", "--", *command)
    ended = runs(tool)
    assert [(run["status"], run["exit_code"]) for run in ended.values()] == 3 * [("ok", 10)]
    assert ended["lingers"]["elapsed_time"] > 4.9
    assert "written" in (tool.folder / "results/default/lingers/1/stdout.txt").read_text()
    for instance in inputs:
        assert_whole(tool, instance)


@pytest.mark.parametrize("profiler", ["perf", "callgrind"])
def test_other_profilers_record_ranks_too(tool, profiler):
    command = [*launcher(tool, "mpich"), "-n", "2", "{profile}", "./ring"]
    tool("record", "ends", "--profiler", profiler, "--", *command)
    assert {"heavy", "light"} <= {row["function"] for row in tool.query("top")}
    assert len(tool.query("SELECT DISTINCT item FROM breakdowns WHERE kind = 'process'")) == 2
    assert imbalance(tool) > 0.1


@pytest.mark.parametrize("binding", [[], ["--bind-to", "core"]])
@pytest.mark.parametrize("wrapper", [[], ["{profile}"]])
def test_jobs_under_open_mpi_stay_on_their_own_cores(tool, binding, wrapper):
    command = [*launcher(tool, "openmpi"), *binding, "-n", "1", *wrapper, "./ring"]
    tool("record", "ends", "--repeats", "2", "--jobs", "2", "--", *command)
    outputs = (tool.folder / "results").glob("*/ends/*/stdout.txt")
    first, second = [set(output.read_text().split()[1:]) for output in outputs]
    assert first and second and first.isdisjoint(second)


@pytest.mark.skipif(os.getuid() != 0, reason="it needs a mount namespace")
@pytest.mark.parametrize("wrapper", [[], ["{profile}"]])
def test_a_rank_that_the_kernel_kills_under_mpich_is_a_memout(tool, wrapper):
    """The kernel's count of its kills is a stand-in, which the rank raises before it dies."""
    command = [*launcher(tool, "mpich"), "-n", "2", *wrapper, "./ring"]
    (tool.folder / "vmstat").write_text("oom_kill 0\n")
    script = 'mount --bind vmstat /proc/vmstat && exec "$@"'
    record = [tool.binary, "record", "starves", "--", *command]
    subprocess.run(
        ["unshare", "--mount", "sh", "-c", script, "sh", *record], cwd=tool.folder, check=True
    )
    assert runs(tool)["starves"]["status"] == "memout"


def test_srun_needs_the_wrapper_and_then_gives_ranks(tool, slurm):
    launcher(tool, "mpich")
    srun = ["srun", "--mpi=pmi2", "-n", "2"]
    (tool.folder / "job.sh").write_text('srun -n 2 "$@"\n')
    for command in [[*srun, "./ring"], ["sh", "job.sh", "./ring"]]:
        refused = tool.run("record", "ends", "--", *command)
        assert refused.returncode == 1
        assert "put {profile} between" in refused.stderr
    tool("record", "ends", "hangs", "--timeout", "5", "--", *srun, "{profile}", "./ring")
    assert_whole(tool)
    assert runs(tool)["hangs"]["status"] == "timeout"
    assert sorted(processes(tool, "hangs")) == ["0", "1"]


def test_without_a_profiler_srun_gives_elapsed_time_alone(tool, slurm):
    launcher(tool, "mpich")
    tool("record", "ends", "--profiler", "none", "--", "srun", "./ring")
    run = runs(tool)["ends"]
    assert run["elapsed_time"] > 0.9
    assert (run["cpu_time"], run["peak_memory"]) == (None, None)


def test_mpich_in_a_job_goes_from_submission_to_a_verdict(tool, slurm):
    launcher(tool, "mpich")
    record = ["record", "ends", "--param", "n=1,2", "--repeats", "2", "--timeout", "60"]
    record += ["--slurm", "--sbatch=--ntasks=2", "--", "mpiexec.mpich", "-n", "{n}"]
    assert "put {profile} between" in tool.run(*record, "./ring").stderr
    tool(*record, "{profile}", "./ring")
    wait_for_the_queue()
    parts = tool.query("SELECT config, count(*) AS n FROM reports WHERE part <> '' GROUP BY 1")
    assert parts == [{"config": "n=1", "n": 2}, {"config": "n=2", "n": 4}]
    (total, *_) = tool.query("compare", "--base", "n=1", "--new", "n=2")
    assert total["ratio"] > 1.2
