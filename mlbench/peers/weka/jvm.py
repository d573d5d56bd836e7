"""The Java process that runs Driver.java, which describes the messages.

One serves all the models of a Python process, so that a warm-up also warms Java's compiler. It is
run from source, which writes no file. It exits when its input closes, so it cannot outlive us.
"""

import contextlib
import os
import shutil
import struct
import subprocess
import tempfile
import threading
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any, cast

import numpy as np

_INSTALL = "apt-get install weka default-jdk-headless"
_JAVA_OPTIONS = [
    "-XX:MaxRAMPercentage=90",  # the default quarter would be a tighter limit than its rivals have
    "-XX:-UsePerfData",  # or a killed JVM leaves a file behind
    "-XX:+DisplayVMOutputToStderr",
    "-Xlog:disable",
    "-Djava.awt.headless=true",
]


def jar() -> Path:
    return Path(os.environ.get("WEKA_JAR") or "/usr/share/java/weka.jar")


def version() -> str:
    with zipfile.ZipFile(jar()) as archive:
        return archive.read("weka/core/version.txt").decode().strip().replace("-", ".")


def missing() -> str | None:
    """What to do to get a Weka that the driver can run, unless there is one."""
    if os.environ.get("WEKA_JAR"):
        try:
            usable = version().startswith("3.6.")
        except OSError, KeyError, zipfile.BadZipFile:
            usable = False
        if not usable:
            return "export WEKA_JAR=<the weka.jar of Weka 3.6>"
    return None if jar().is_file() and shutil.which("java") and shutil.which("javac") else _INSTALL


class Jvm:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - open as long as the process runs
        driver = Path(__file__).with_name("Driver.java")
        self.process = subprocess.Popen(
            ["java", *_JAVA_OPTIONS, "-cp", jar(), driver],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        self._requests = cast(IO[bytes], self.process.stdin)
        self._replies = cast(IO[bytes], self.process.stdout)
        self._owner = os.getpid()
        self._lock = threading.Lock()
        self._unwanted: list[str] = []

    def usable(self) -> bool:
        return self._owner == os.getpid() and self.process.poll() is None

    def ask(
        self, words: Sequence[str], count: int = 0, arrays: Iterable[Any] = ()
    ) -> list[np.ndarray]:
        """Send the words and `count` arrays, and return the arrays of the reply."""
        if not self.usable():
            raise RuntimeError("the Java process that held this Weka model has ended")
        with self._lock:
            self._drop_unwanted()
            return self._exchange(words, count, arrays)

    def drop(self, model: str) -> None:
        """Free a model. The garbage collector may call this in the middle of another request."""
        self._unwanted.append(model)
        if self.usable() and self._lock.acquire(blocking=False):
            try:
                self._drop_unwanted()
            finally:
                self._lock.release()

    def _drop_unwanted(self) -> None:
        while self._unwanted:
            self._exchange(["drop", self._unwanted.pop()], 0, ())

    def _exchange(self, words: Sequence[str], count: int, arrays: Iterable[Any]) -> list[Any]:
        try:
            self._send(words, count, arrays)
            failures = [self._read(self._read_count(">H")) for _ in range(self._read_count())]
            results = [self._read(8 * self._read_count()) for _ in range(self._read_count())]
        except (BrokenPipeError, EOFError) as error:
            raise _as_exception(f"Java ended: {self._stop()}") from error
        except BaseException:
            self._stop()  # half a message cannot be taken back
            raise
        if failures:
            raise _as_exception(failures[0].decode(errors="replace"))
        return [np.frombuffer(values, ">f8").astype(np.float64) for values in results]

    def _send(self, words: Sequence[str], count: int, arrays: Iterable[Any]) -> None:
        write = self._requests.write
        write(struct.pack(">i", len(words)))
        for word in words:
            write(struct.pack(">H", len(word)) + word.encode("ascii"))
        write(struct.pack(">i", count))
        for values in arrays:
            write(struct.pack(">i", len(values)) + np.asarray(values, ">f8").tobytes())
        self._requests.flush()

    def _read(self, size: int) -> bytes:
        data = self._replies.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def _read_count(self, layout: str = ">i") -> int:
        return struct.unpack(layout, self._read(struct.calcsize(layout)))[0]

    def _stop(self) -> str:
        """End the process, and return the last of what it logged."""
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(BrokenPipeError):
            self._requests.close()
        self._replies.close()
        with self._log as log:
            log.seek(0)
            said = log.read().decode(errors="replace").strip()[-1000:]
        return said or f"exit code {self.process.returncode}"


def _as_exception(message: str) -> Exception:
    return (MemoryError if "OutOfMemoryError" in message else RuntimeError)(f"Weka: {message}")


_shared: Jvm | None = None


def shared() -> Jvm:
    global _shared
    if _shared is None or not _shared.usable():
        _shared = Jvm()
    return _shared
