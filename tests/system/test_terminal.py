"""What happens only on a terminal."""

import os

import pexpect
import pytest


@pytest.fixture
def terminal(hotspotdb, tmp_path):
    (tmp_path / "x.csv").write_text("Function,CPU Time,Module\nred\x1b[31m,1.0,app\n")
    hotspotdb("ingest", "x.csv")

    def start(*arguments, **variables):
        environment = {"HOME": str(tmp_path), "TERM": "xterm", "PATH": os.environ["PATH"]}
        return pexpect.spawn(
            str(hotspotdb.binary),
            list(arguments),
            cwd=tmp_path,
            env=environment | variables,
            dimensions=(24, 100),
            encoding="utf-8",
        )

    return start


def test_colour_comes_only_without_no_color_and_never_from_a_name(terminal):
    coloured = terminal("query", "top").read()
    assert "\x1b[36m█" in coloured
    assert "\x1b[31m" not in coloured
    for arguments in [["top"], ["top", "--format", "csv"]]:
        plain = terminal("query", *arguments, NO_COLOR="1").read()
        assert "red" in plain
        assert "\x1b" not in plain


def test_ingest_shows_progress(terminal, hotspotdb):
    assert "/24 files" in terminal("ingest", str(hotspotdb.root / "fixtures" / "campaign")).read()


def test_the_shell_completes_and_remembers(terminal):
    def type_lines(shell, lines, expected):
        for line in lines:
            shell.expect(["hotspotdb> ", r"\.\.\. "])
            shell.send(line + "\r")
        shell.expect(expected)

    shell = terminal("shell")
    type_lines(shell, ["whati\t --function red"], "geomean_")
    type_lines(shell, ["SELECT 1233 + cpu_t\t", "FROM hotspo\t;"], "1234")
    shell.expect("hotspotdb> ")
    shell.sendeof()
    shell.expect(pexpect.EOF)

    up_arrow = "\x1b[A"
    type_lines(terminal("shell"), [up_arrow], "1234")
