"""Runs the recipe under examples/slurm on a private one-node Slurm, on loopback."""

import getpass
import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=node Default=YES State=UP
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.3)


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


@pytest.fixture
def slurm(monkeypatch):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)

        def start(*command):
            daemon = stack.enter_context(subprocess.Popen(command))
            stack.callback(daemon.terminate)

        host = socket.gethostname().split(".")[0]
        ports = [free_port(), free_port()]
        config = CONFIG.format(host=host, ports=ports, user=getpass.getuser(), folder=folder)
        (folder / "slurm.conf").write_text(config)
        monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(os.urandom(128))
        files = {
            "socket": "munge.socket",
            "key-file": "key",
            "pid-file": "pid",
            "seed-file": "seed",
        }
        start("munged", "-F", *(f"--{flag}={folder / name}" for flag, name in files.items()))
        wait_until((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "node")
        wait_until(lambda: "idle" in output("sinfo"))
        yield


@pytest.mark.usefixtures("slurm")
def test_the_recipe_ranks_despite_a_failed_task_and_can_run_it_again(
    hotspotdb, spinner, tmp_path, monkeypatch
):
    inputs = {"a.in": "20", "b.in": "30", "broken.in": "none", "c.in": "25"}
    for name, text in inputs.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "plan.csv").write_text("instance\n" + "\n".join(inputs))
    monkeypatch.setenv("PATH", f"{hotspotdb.binary.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("HOTSPOTDB", str(tmp_path / "out" / "hotspots.db"))

    def submit():
        script = hotspotdb.root / "examples" / "slurm" / "submit.sh"
        subprocess.run([script, "plan.csv", "out", spinner], cwd=tmp_path, check=True)
        wait_until(lambda: len(output("squeue").splitlines()) == 1)
        return (tmp_path / "out" / "unfinished.csv").read_text().splitlines()[1:]

    assert submit() == ["broken.in,,,failed,2"]
    assert "heavy" in (tmp_path / "out" / "top.txt").read_text()
    assert hotspotdb.query("top")[0]["seen_in"] == 3

    (tmp_path / "broken.in").write_text("20")
    monkeypatch.setenv("TASKS", "2")
    assert submit() == []
    assert hotspotdb.query("top")[0]["seen_in"] == 4
