import functools
import gzip
import hashlib
import http.server
import socket
import subprocess
import sys
import threading

import numpy as np
import pooch
import pytest

import mlbench
from mlbench.data.convert.conversion import convert
from mlbench.data.named import mnist
from mlbench.data.named.registry import load_named
from mlbench.errors import InputError

PIXELS = (np.arange(3 * 784) % 256).astype(np.uint8).reshape(3, 784)


@pytest.fixture
def closed_mirror():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}/"


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch, closed_mirror):
    """A small MNIST on a loopback server, listed after a mirror that is down."""
    served, checksums = tmp_path / "served", {}
    served.mkdir()
    for name in mnist.CHECKSUMS:
        content = bytes(16) + PIXELS.tobytes() if "images" in name else bytes(8) + bytes([7, 0, 9])
        (served / name).write_bytes(gzip.compress(content))
        checksums[name] = hashlib.sha256((served / name).read_bytes()).hexdigest()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(mnist, "CHECKSUMS", checksums)
        monkeypatch.setattr(
            mnist, "MIRRORS", (closed_mirror, f"http://127.0.0.1:{server.server_port}/")
        )
        monkeypatch.setenv("MLBENCH_DATA_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        server.shutdown()


def test_it_is_fetched_once_from_the_mirror_that_works(monkeypatch, closed_mirror):
    train, _ = load_named("mnist")
    assert np.array_equal(train.X, PIXELS / 255)
    assert train.labels.tolist() == ["7", "0", "9"]
    monkeypatch.setattr(mnist, "MIRRORS", (closed_mirror,))
    assert load_named("mnist", "float32")[1].X.dtype == np.float32


def test_offline_the_message_says_which_files_go_where(tmp_path, monkeypatch, closed_mirror):
    monkeypatch.setattr(mnist, "MIRRORS", (closed_mirror,))
    with pytest.raises(InputError) as caught:
        load_named("mnist")
    for part in [*mnist.CHECKSUMS, str(tmp_path / "home" / "mnist"), closed_mirror]:
        assert part in str(caught.value)
    assert not list((tmp_path / "home" / "mnist").iterdir())


def test_a_damaged_copy_is_fetched_again_and_a_damaged_download_refused(tmp_path, mirror):
    name = next(iter(mnist.CHECKSUMS))
    load_named("mnist")
    (tmp_path / "home" / "mnist" / name).write_bytes(b"cut")
    assert len(load_named("mnist")[0].y) == 3
    for folder in (mirror, tmp_path / "home" / "mnist"):
        (folder / name).write_bytes(b"cut")
    with pytest.raises(InputError, match="wrong checksum"):
        load_named("mnist")


def test_a_download_is_quiet_and_as_readable_as_any_new_file(tmp_path, mirror, monkeypatch):
    logged = []
    monkeypatch.setattr(pooch.get_logger().handlers[0], "emit", logged.append)
    load_named("mnist")
    assert not logged
    assert not pooch.get_logger().disabled
    for name in mnist.CHECKSUMS:
        assert (tmp_path / "home/mnist" / name).stat().st_mode == (mirror / name).stat().st_mode


def test_files_that_are_present_need_no_download_and_no_writing(monkeypatch):
    load_named("mnist")
    monkeypatch.delattr(pooch, "retrieve")
    assert len(load_named("mnist")[0].y) == 3


def test_a_home_that_cannot_be_made_gets_advice(tmp_path):
    (tmp_path / "home").touch()
    with pytest.raises(InputError, match=r"cannot be made: Not a directory\. Set MLBENCH_DATA"):
        load_named("mnist")


def test_a_part_stands_wherever_a_file_does(tmp_path):
    convert("mnist:test", tmp_path / "test.svm")
    data = mlbench.load(tmp_path / "test.svm")
    assert np.array_equal(data.X.toarray(), mlbench.load("mnist:test").X)
    assert data.y.tolist() == [7, 0, 9]
    assert mlbench.load("mnist:train", ignore=["pixel1"]).X.shape == (3, 783)


def test_wrong_names_get_advice():
    with pytest.raises(InputError, match="Did you mean 'mnist'"):
        load_named("minst")
    with pytest.raises(InputError, match="mnist:train or mnist:test"):
        mlbench.load("mnist")


def test_the_names_can_be_listed_without_numpy():
    modules = "mlbench.data.named.registry, mlbench.data.streams.atomic"
    code = f"import sys, {modules}; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_rotated_copy_keeps_products_between_its_parts_and_has_no_zeros():
    train, test = load_named("mnist_rotated")
    assert np.allclose(train.X @ test.X.T, (PIXELS / 255) @ (PIXELS / 255).T)
    assert train.X.all()
