"""The example of a gate in CI, with real perf. The limit is far from both builds' true ratios."""

import os
import subprocess

import pytest


@pytest.mark.parametrize(
    ("build", "status", "expected"),
    [
        ("same", 0, "**PASS**"),
        ("slow", 3, "mostly in `heavy`"),
        ("crashes", 3, "failed under new"),
        ("hangs", 3, "timeout under new"),
    ],
)
def test_the_script_exits_as_the_gate_does(hotspotdb, spinner, tmp_path, build, status, expected):
    source = (hotspotdb.root / "tests" / "system" / "spinner.c").read_text()
    change = {
        "same": "",
        "slow": "heavy(millions * 9000000);",
        "crashes": "if (millions == 9) return 1;",
        "hangs": "while (millions == 9);",
    }[build]
    (tmp_path / "new.c").write_text(source.replace("    return 0;", f"{change} return 0;"))
    (tmp_path / "new").mkdir()
    subprocess.run(["cc", "-O0", "-g", "-o", "new/spinner", "new.c"], cwd=tmp_path, check=True)
    inputs = [tmp_path / f"size {millions}, easy" for millions in range(6, 10)]
    for millions, path in enumerate(inputs, 6):
        path.write_text(str(millions))

    script = hotspotdb.root / "examples" / "ci" / "gate.sh"
    path = f"{hotspotdb.binary.parent}:{os.environ['PATH']}"
    limit = "2" if build == "hangs" else "60"
    done = subprocess.run(
        [script, spinner, tmp_path / "new" / "spinner", *inputs],
        env=os.environ | {"PATH": path, "MAX_SLOWDOWN": "200%", "LIMIT": limit},
        capture_output=True,
        text=True,
        check=False,
    )

    assert (done.returncode, expected in done.stdout) == (status, True), done.stdout + done.stderr
