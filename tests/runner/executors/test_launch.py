import subprocess

from mlbench.runner.executors.launch import TUNING_VARIABLE, ForkServer, Launcher


def test_workers_inherit_no_allocator_settings(monkeypatch):
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "65536")
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.trim_threshold=1:glibc.rtld.nns=4")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("MY_SETTING", "kept")
    monkeypatch.setenv(TUNING_VARIABLE, "1")
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda *_, env, **__: started.append(env))
    Launcher(variables={}).start(3, None)
    ForkServer(3)._channel.close()
    assert len(started) == 2
    for environment in started:
        assert not {"MALLOC_TRIM_THRESHOLD_", TUNING_VARIABLE} & environment.keys()
        assert environment["GLIBC_TUNABLES"] == "glibc.rtld.nns=4"
        assert (environment["OMP_NUM_THREADS"], environment["MY_SETTING"]) == ("3", "kept")
