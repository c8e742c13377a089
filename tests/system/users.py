"""Marks that choose who runs `hotspotdb`, through the fixture `user`."""

from pathlib import Path

import pytest

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())

as_each_user = pytest.mark.usefixtures("user")
if_only_root_samples_the_kernel = pytest.mark.skipif(
    PARANOID < 2, reason="every user may sample the kernel"
)


def only_as(name):
    """The marks for a module's `pytestmark`."""
    return [pytest.mark.parametrize("user", [name], indirect=True), as_each_user]


def decorator(marks):
    choice, use = marks
    return lambda test: use(choice(test))


as_root = decorator(only_as("root"))
as_ordinary_user = decorator(only_as("ordinary"))
