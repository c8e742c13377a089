import shutil
import subprocess

import pytest

SHARES = "SELECT function, share, cpu_time FROM hotspots WHERE instance = :i AND share > 0"


@pytest.mark.parametrize("flags", [[], ["-g"]])
def test_a_recording_and_its_report_give_the_same_shares(hotspotdb, spinner, tmp_path, flags):
    (tmp_path / "input").write_text("40")
    record = ["perf", "record", *flags, "-e", "cpu-clock", "-o", "raw.data", spinner, "input"]
    subprocess.run(record, cwd=tmp_path, check=True)
    report = "perf report -i raw.data --stdio --no-children -g none -n --show-total-period"
    text = subprocess.check_output(report.split(), cwd=tmp_path)
    (tmp_path / "text.txt").write_bytes(text)

    hotspotdb("ingest", "raw.data", "text.txt")

    raw, text = (
        {row.pop("function"): row for row in hotspotdb.query(SHARES, "-p", f"i={instance}")}
        for instance in ["raw", "text"]
    )
    assert raw["heavy"]["share"] > raw["light"]["share"] > 0
    # The two name unresolved addresses differently.
    for function in raw.keys() - {"[unknown]"}:
        assert raw[function] == pytest.approx(text[function])
    if flags:
        main = hotspotdb.query("function", "--function", "main", "--inclusive")
        assert main[0]["share"] > 0.9


@pytest.mark.parametrize("flags", ["", "-x,", "-j", "-r 2", "-I 50", "-I 50 -x; --summary"])
def test_stat_gives_cpu_time_in_every_form(hotspotdb, spinner, tmp_path, flags):
    (tmp_path / "input").write_text("10")
    stat = ["perf", "stat", *flags.split(), "-o", "stat.txt", spinner, "input"]
    subprocess.run(stat, cwd=tmp_path, check=True)

    hotspotdb("ingest", "stat.txt")

    metrics = {row["metric"]: row["value"] for row in hotspotdb.query("SELECT * FROM run_metrics")}
    assert hotspotdb.query("SELECT cpu_time FROM runs") == [{"cpu_time": metrics["task-clock"]}]
    assert metrics["page-faults"] > 0


def record(folder, program, *flags):
    (folder / "input").write_text("20")
    command = ["perf", "record", *flags, "-e", "cpu-clock", "-o", "raw.data", program, "input"]
    subprocess.run(command, cwd=folder, check=True)


def test_a_users_perfconfig_does_not_reverse_the_stacks(hotspotdb, spinner, tmp_path, monkeypatch):
    record(tmp_path, spinner, "-g")
    plain = hotspotdb.query("top", "--from", "raw.data")
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".perfconfig").write_text("[call-graph]\n\torder = caller\n")

    assert hotspotdb.query("top", "--from", "raw.data") == plain
    assert plain[0]["function"] == "heavy"


@pytest.mark.parametrize("flags", ["--threads", "--per-thread", "-g --kernel-callchains"])
def test_every_kind_of_recording_is_read(hotspotdb, spinner, tmp_path, flags):
    record(tmp_path, spinner, *flags.split())

    hotspotdb("ingest", "raw.data", "--strict")

    assert [row["function"] for row in hotspotdb.query("top")[:2]] == ["heavy", "light"]


def test_a_recording_without_periods_gives_no_time(hotspotdb, spinner, tmp_path):
    record(tmp_path, spinner, "--no-period")

    hotspotdb("ingest", "raw.data")

    first = hotspotdb.query("top")[0]
    assert (first["function"], first["cpu_time"]) == ("heavy", None)


def test_a_rebuilt_program_is_named_as_the_cause(hotspotdb, spinner, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    program = shutil.copy(spinner, tmp_path / "program")
    record(tmp_path, program, "--no-buildid-cache")
    source = hotspotdb.root / "tests" / "system" / "spinner.c"
    subprocess.run(["cc", "-O1", "-o", program, source], check=True)

    hotspotdb("ingest", "raw.data")

    [warning] = hotspotdb.query("SELECT message FROM warnings")
    assert "the build ids differ" in warning["message"]


def test_a_recording_with_debug_information_gives_its_lines(hotspotdb, spinner, tmp_path):
    record(tmp_path, spinner, "-g")
    hotspotdb("ingest", "raw.data")

    source = hotspotdb.root / "tests" / "system"
    lines = hotspotdb.query("lines", "--function", "heavy", "--source", source)

    assert "step < 4 * steps" in lines[0]["source"]
    share = hotspotdb.query("function", "--function", "heavy")[0]["share"]
    assert sum(line["mean_share"] for line in lines) == pytest.approx(share)
    assert hotspotdb.query("SELECT kind FROM reports") == [{"kind": "perf-script"}]
