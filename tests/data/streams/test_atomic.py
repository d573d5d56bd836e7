import errno
import os

import pytest

from mlbench.data.streams.atomic import atomic_write
from mlbench.errors import InputError


def test_a_new_file_has_ordinary_permissions(tmp_path, write):
    with atomic_write(tmp_path / "new") as file:
        file.write(b"text")
        assert not (tmp_path / "new").exists()
    assert (tmp_path / "new").stat().st_mode == write("plain", "").stat().st_mode


def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path, write):
    old = write("old", "before")
    old.chmod(0o600)
    (tmp_path / "link").symlink_to(old)
    with atomic_write(tmp_path / "link") as file:
        file.write(b"after")
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("after", 0o600)


@pytest.mark.parametrize(
    ("failure", "seen"),
    [
        (OSError(errno.ENOSPC, "No space left"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failure_leaves_the_old_file_and_nothing_else(
    tmp_path, write, monkeypatch, failure, seen
):
    def fail(descriptor):
        raise failure

    old = write("old", "before")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(seen), atomic_write(old) as file:
        file.write(b"after")
    assert (old.read_text(), list(tmp_path.iterdir())) == ("before", [old])


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="not an ordinary file"), atomic_write(tmp_path):
        pass
