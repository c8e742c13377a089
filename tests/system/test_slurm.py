"""Runs `record --slurm` on a private one-node Slurm, on loopback, as a user who is not root."""

import os
import shutil
import subprocess

import pytest
from slurm_cluster import ARRAY_SIZE, output, wait_for_the_queue, wait_until
from users import only_as

pytestmark = only_as("ordinary")
RUNS = "SELECT * FROM runs ORDER BY instance, config, repeat"
# Each run adds its input's name to the file `ran`.
NOTED = "echo $0 >> ran"
SCRIPTS = ["--slurm", "--profiler", "none", "--", "sh"]


@pytest.fixture
def folder(hotspotdb):
    return hotspotdb.folder


@pytest.fixture
def program(spinner, folder):
    return shutil.copy(spinner, folder)


def with_settings(*lines):
    return pytest.mark.parametrize("slurm", ["\n".join(lines)], indirect=True, ids=["site"])


def queued(field, *filters):
    return output("squeue", "--all", "--noheader", "--format", field, *filters).split()


def release_all():
    subprocess.run(["scontrol", "release", ",".join(queued("%F"))], check=True)


def write_scripts(folder, count, text=NOTED):
    names = [f"i{number:02}" for number in range(count)]
    for name in names:
        (folder / name).write_text(text)
    return names


def last_log(folder):
    return max(folder.glob("*/.slurm/*/load.log")).read_text()


@pytest.mark.usefixtures("slurm")
def test_record_fits_its_array_and_submits_nothing_twice(hotspotdb, program, folder):
    inputs = {"a b.in": "20", "b.in": "30", "broken.in": "none", "slow.in": "100000"}
    for name, text in inputs.items():
        (folder / name).write_text(text)
    flags = ["--repeats", "2", "--timeout", "3", "--slurm", "--output", "100% done"]

    held = hotspotdb("record", *inputs, *flags, "--sbatch=--hold", "--", program)
    assert len(queued("%F", "--array")) == ARRAY_SIZE + 2
    assert queued("%F", "--name=hotspotdb-load") == held.split()
    assert hotspotdb("record", *inputs, *flags, "--", program) == ""
    assert not (folder / "hotspots.db").exists()
    release_all()
    wait_for_the_queue()

    statuses = [run["status"] for run in hotspotdb.query(RUNS)]
    assert statuses == 4 * ["ok"] + 2 * ["failed"] + 2 * ["timeout"]
    (log,) = folder.glob("100% done/.slurm/*/load.log")
    assert "8 runs in 100% done: 4 ok, 2 failed, 2 timeout" in log.read_text()
    assert "heavy" in log.read_text()


@pytest.mark.usefixtures("slurm")
def test_a_cancelled_task_is_missing_and_a_requeued_one_runs_again(hotspotdb, folder):
    # Like many solvers, it takes SIGTERM for a reason to exit as if all were well.
    script = "test -e go && exit; trap 'exit 0' TERM; touch $0.up; sleep 600 & wait"
    for name in "ab":
        (folder / name).write_text(script)
    command = ["record", "a", "b", "--slurm", "--profiler", "none", "--", "sh"]
    hotspotdb(*command)
    array = queued("%F", "--name=hotspotdb-record")[0]
    wait_until(lambda: (folder / "a.up").exists() and (folder / "b.up").exists())
    (folder / "go").touch()
    subprocess.run(["scancel", f"{array}_0"], check=True)
    subprocess.run(["scontrol", "requeue", f"{array}_1"], check=True)
    wait_until(lambda: "PENDING" in output("squeue", "--jobs", f"{array}_1", "--format", "%T"))
    assert not list(folder.glob("results/default/*"))
    # Slurm would wait two minutes.
    subprocess.run(["scontrol", "update", f"JobId={array}_1", "StartTime=now"], check=True)
    wait_for_the_queue()
    assert [(run["instance"], run["status"]) for run in hotspotdb.query(RUNS)] == [("b", "ok")]

    hotspotdb(*command)
    wait_for_the_queue()
    assert [run["status"] for run in hotspotdb.query(RUNS)] == ["ok", "ok"]


@pytest.mark.usefixtures("slurm")
def test_slurms_time_limit_is_a_timeout_unless_the_runs_own_is_longer(hotspotdb, program, folder):
    (folder / "a.in").write_text("1000000")
    for flags in [["--config", "open"], ["--config", "long", "--timeout", "3600"]]:
        hotspotdb("record", "a.in", *flags, "--slurm", "--sbatch", "-t 1", "--", program)
    wait_for_the_queue()

    (run,) = hotspotdb.query(RUNS)
    assert (run["config"], run["status"]) == ("open", "timeout")
    assert run["samples"] > 1000


@pytest.mark.usefixtures("slurm")
def test_only_the_user_reads_a_plan_and_it_goes_when_the_jobs_end(hotspotdb, folder):
    def files_with_secret():
        files = (path for path in (folder / "results").rglob("*") if path.is_file())
        return [path for path in files if b"hunter2x9" in path.read_bytes()]

    (folder / "a").write_text("echo $DB_PASSWORD > got")
    flags = ["record", "a", "--slurm", "--profiler", "none"]
    command = ["--", "env", "DB_PASSWORD=hunter2x9", "sh"]
    hotspotdb(*flags, "--sbatch=--hold", *command)
    assert {path.stat().st_mode & 0o777 for path in files_with_secret()} == {0o600}

    # A cancelled job removes nothing, so the next command does.
    subprocess.run(["scancel", *queued("%F")], check=True)
    wait_for_the_queue()
    hotspotdb(*flags, *command)
    wait_for_the_queue()
    assert (folder / "got").read_text() == "hunter2x9\n"
    assert [run["status"] for run in hotspotdb.query(RUNS)] == ["ok"]
    assert files_with_secret() == []


@pytest.mark.usefixtures("slurm")
def test_a_task_stores_the_input_that_it_read_and_the_load_of_its_cores(hotspotdb, folder):
    (folder / "a").write_text("1")
    command = ["--profiler", "none", "--", "cat"]
    hotspotdb("record", "a", "--config", "queued", "--slurm", "--sbatch=--hold", *command)
    (folder / "a").write_text("2")
    release_all()
    wait_for_the_queue()

    assert len(hotspotdb.query("SELECT value FROM tags WHERE name = 'other_load'")) == 1
    hotspotdb("record", "a", "--config", "here", *command)
    first, second = hotspotdb.query("SELECT value FROM tags WHERE name = 'input_hash'")
    assert first == second


@with_settings("MaxJobCount=6", "MaxArraySize=1001")
@pytest.mark.usefixtures("slurm")
def test_more_runs_than_the_queue_holds_are_each_made_once(hotspotdb, folder):
    names = write_scripts(folder, 12)
    assert "12 runs as 3 tasks" in hotspotdb.run("record", *names, *SCRIPTS).stderr
    wait_for_the_queue()

    # The node runs two tasks at once, so the third was cancelled before it started.
    assert not list(folder.glob("results/.slurm/*/*_2.log"))
    assert sorted((folder / "ran").read_text().split()) == names
    assert "12 runs in results: 12 ok" in last_log(folder)


@with_settings("MaxJobCount=5", "MinJobAge=2")
@pytest.mark.usefixtures("slurm")
def test_a_submission_waits_while_another_user_fills_the_queue(hotspotdb, folder):
    subprocess.run(["sbatch", "--hold", "--array=0-3", "--wrap=true"], cwd=folder, check=True)
    command = [hotspotdb.binary, "record", *write_scripts(folder, 1), *SCRIPTS]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as record:
        assert "waiting for room" in record.stderr.readline()
        subprocess.run(["scancel", *queued("%F")], check=True)
        assert "submitted 1 run" in record.stderr.read()
    wait_for_the_queue()

    assert [run["status"] for run in hotspotdb.query(RUNS)] == ["ok"]


@with_settings("MaxArraySize=2")
@pytest.mark.usefixtures("slurm")
def test_waves_follow_each_other_and_the_printed_job_ends_last(hotspotdb, folder):
    names = write_scripts(folder, 5, "echo $0 $SLURM_ARRAY_JOB_ID $SLURM_CPUS_PER_TASK >> ran")
    # A second run of 53 seconds is not certain to fit into a minute.
    flags = ["--timeout", "53", "--sbatch=--time=1", "--sbatch=-c2"]
    last_job = hotspotdb("record", *names, *flags, *SCRIPTS).strip()
    wait_until(lambda: last_job not in queued("%F"))

    assert [run["status"] for run in hotspotdb.query(RUNS)] == 5 * ["ok"]
    lines = (folder / "ran").read_text().splitlines()
    ran, arrays, cpus = zip(*map(str.split, lines), strict=True)
    assert (sorted(ran), len(set(arrays)), set(cpus)) == (names, 3, {"2"})


@with_settings("MaxArraySize=1")
@pytest.mark.usefixtures("slurm")
def test_a_run_that_had_only_the_rest_of_a_task_is_made_again(hotspotdb, folder):
    # Slurm may act 30 seconds late, and b must still get less than 95% of the limit.
    (folder / "a").write_text("sleep 42")
    (folder / "b").write_text("test -e go && exit; touch go; sleep 600")
    hotspotdb("record", "a", "b", "--sbatch=--time=2", *SCRIPTS)
    wait_for_the_queue()

    assert [run["status"] for run in hotspotdb.query(RUNS)] == ["ok", "ok"]


@with_settings("MaxArraySize=2")
@pytest.mark.usefixtures("slurm")
def test_no_wave_follows_a_cancelled_array(hotspotdb, folder):
    names = write_scripts(folder, 6, "test $0 = i00 && exit; touch $0.up; sleep 600")
    hotspotdb("record", *names, *SCRIPTS)
    wait_until(lambda: (folder / "i01.up").exists() and (folder / "i02.up").exists())
    subprocess.run(["scancel", "--name=hotspotdb-record"], check=True)
    wait_for_the_queue()

    assert "these tasks were cancelled or failed: 0, 1" in last_log(folder)
    assert "6 runs in results: 1 ok, 5 missing" in last_log(folder)


@with_settings("JobSubmitPlugins=require_timelimit")
@pytest.mark.usefixtures("slurm")
def test_every_job_has_a_time_where_the_site_requires_one(hotspotdb, folder):
    names = write_scripts(folder, ARRAY_SIZE + 1)
    refused = hotspotdb.run("record", *names, *SCRIPTS)
    assert "add --timeout SECONDS for one run, or --sbatch=--time=MINUTES" in refused.stderr
    assert (refused.returncode, queued("%F")) == (1, [])

    hotspotdb("record", *names, "--timeout", "20", "--sbatch=-c2", "--sbatch=--hold", *SCRIPTS)
    jobs = {"hotspotdb-record,6:00,2", "hotspotdb-relay,15:00,1", "hotspotdb-load,15:00,1"}
    assert set(queued("%j,%l,%C")) == jobs
    release_all()
    wait_for_the_queue()
    assert "7 runs in results: 7 ok" in last_log(folder)


@with_settings("PartitionName=quiet Nodes=node Hidden=YES MaxTime=3")
@pytest.mark.usefixtures("slurm")
def test_jobs_in_a_hidden_partition_are_found_and_keep_to_its_time(hotspotdb, folder):
    command = ["record", *write_scripts(folder, 2), "--timeout", "60", "--sbatch=-pquiet"]
    hotspotdb(*command, "--sbatch=--hold", *SCRIPTS)
    # Slurm hides nothing from the user who runs it.
    if os.getuid() == 0:
        assert subprocess.check_output(["squeue", "--noheader"], user="nobody") == b""
    assert "2 runs are in Slurm's queue already" in hotspotdb.run(*command, *SCRIPTS).stderr
    assert queued("%l") == 2 * ["3:00"]
    release_all()
    wait_for_the_queue()

    assert "2 runs in results: 2 ok" in last_log(folder)


@pytest.mark.usefixtures("slurm")
def test_a_race_goes_on_in_waves_until_one_config_is_left(hotspotdb, folder):
    inputs = write_scripts(folder, 30, "echo cost $1")
    race = ["--race", "--metric", "cost", "--better", "lower", "--extract", r"cost=cost (\S+)"]
    flags = ["--param", "c=1,20", "--timeout", "50", "--jobs", "2"]
    hotspotdb("record", *inputs, *race, *flags, *SCRIPTS, "{input}", "{c}")
    wait_for_the_queue()

    assert "`c=1` wins, after 15 instances" in last_log(folder)
    # Two waves of 10 instances.
    assert len(hotspotdb.query(RUNS)) == 40
