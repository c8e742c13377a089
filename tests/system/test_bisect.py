"""The recipe for `git bisect run` in the docs, on a real repository."""

import os
import re
import subprocess

import pytest

GOOD = 'echo s SAT; echo steps "$(cat "$1")"'
SLOW = 'echo s SAT; echo steps "$(($(cat "$1") * 2))"'
WRONG = 'echo s UNSAT; echo steps "$(cat "$1")"'
# One input lacks its count.
UNDECIDED = 'echo s SAT; [ "$(cat "$1")" = 100 ] || echo steps "$(cat "$1")"'
BROKEN = None


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("programs", "verdicts"),
    [
        ([GOOD, GOOD, GOOD, SLOW, SLOW], {2: "good", 3: "bad"}),
        ([GOOD, GOOD, WRONG, WRONG, WRONG], {1: "good", 2: "bad"}),
        ([GOOD, UNDECIDED, BROKEN, SLOW], {1: "skip", 2: "skip", 3: "bad"}),
    ],
)
def test_the_recipe_marks_each_commit(hotspotdb, tmp_path, programs, verdicts):
    tools, repository = tmp_path / "bisect", tmp_path / "repository"
    (tools / "inputs").mkdir(parents=True)
    repository.mkdir()
    for size in range(1, 7):
        (tools / "inputs" / f"i{size}").write_text(str(100 * size))
    page = (hotspotdb.root / "docs" / "deciding.md").read_text()
    script(tools / "bisect.sh", re.search(r"```sh\n(#!/bin/sh\n# bisect.*?)```", page, re.S)[1])
    script(tools / "good", f"#!/bin/sh\n{GOOD}\n")
    path = {"PATH": f"{hotspotdb.binary.parent}:{os.environ['PATH']}"}

    def git(*arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
        options = {"cwd": repository, "env": os.environ | path, "capture_output": True}
        return subprocess.run(command, **options, text=True, check=False).stdout

    git("init")
    for position, program in enumerate(programs):
        recipe = "false" if program is BROKEN else "install solver.sh solver"
        (repository / "Makefile").write_text(f"solver:\n\t{recipe}\n")
        (repository / "solver.sh").write_text(f"#!/bin/sh\n# {position}\n{program}\n")
        git("add", "Makefile", "solver.sh")
        git("commit", "-m", str(position))
    git("bisect", "start", "HEAD", f"HEAD~{len(programs) - 1}")
    git("bisect", "run", "../bisect/bisect.sh")

    marks = re.findall(r"^# (good|bad|skip): \[\w+\] (\d)$", git("bisect", "log"), re.M)
    assert verdicts.items() <= {int(position): mark for mark, position in marks}.items()
