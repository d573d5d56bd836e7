import subprocess

from mlbench.runner.executors.launch import ForkServer, Launcher


def test_workers_inherit_no_allocator_settings(monkeypatch):
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "65536")
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.trim_threshold=1:glibc.rtld.nns=4")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("MY_SETTING", "kept")
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda *_, env, **__: started.append(env))
    Launcher().start(3, None)
    ForkServer(3)._channel.close()
    assert len(started) == 2
    for environment in started:
        assert "MALLOC_TRIM_THRESHOLD_" not in environment
        assert environment["GLIBC_TUNABLES"] == "glibc.rtld.nns=4"
        assert (environment["OMP_NUM_THREADS"], environment["MY_SETTING"]) == ("3", "kept")
