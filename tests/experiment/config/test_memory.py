"""The memory limit of a container, on made-up cgroup files."""

import psutil
import pytest

from mlbench.experiment.config.memory import usable_memory

V1, V2 = "cgroup cgroup rw,memory", "cgroup2 cgroup2 rw"
V1_LIMIT, NO_V1_LIMIT = "memory.limit_in_bytes", 9223372036854771712


@pytest.mark.parametrize(
    ("groups", "top", "system", "files", "wanted"),
    [
        ("0::/", "/", V2, {"memory.max": 500}, 500),
        ("0::/a/b", "/", V2, {"a/b/memory.max": "max", "a/memory.max": 600}, 600),
        ("0::/a", "/", V2, {"a/memory.max": "max", "b/memory.max": 1}, None),
        ("5:cpu:/b\n4:memory:/a\n0::/", "/", V1, {f"a/{V1_LIMIT}": 700, f"b/{V1_LIMIT}": 1}, 700),
        ("4:memory:/docker/a", "/docker/a", V1, {V1_LIMIT: 800}, 800),
        ("4:memory:/", "/", V1, {V1_LIMIT: NO_V1_LIMIT}, None),
        ("4:memory:/a", "/other", V1, {V1_LIMIT: 1}, None),
    ],
)
def test_the_tightest_limit_above_the_process_counts(tmp_path, groups, top, system, files, wanted):
    mount = tmp_path / "with space"
    for name, limit in files.items():
        (mount / name).parent.mkdir(parents=True, exist_ok=True)
        (mount / name).write_text(f"{limit}\n")
    (tmp_path / "cgroup").write_text(f"{groups}\n")
    place = str(mount).replace(" ", r"\040")
    mounts = f"1 0 0:1 / / rw - ext4 /dev/a rw\n2 1 0:2 {top} {place} rw shared:9 - {system}\n"
    (tmp_path / "mountinfo").write_text(mounts)
    assert usable_memory(tmp_path) == (wanted or psutil.virtual_memory().total)


def test_without_cgroups_it_is_the_machines(tmp_path):
    assert usable_memory(tmp_path) == psutil.virtual_memory().total
