"""A worker that runs cProfile over each sample, and appends what it saw to a file.

It is copied out of the package, so that it can wrap the worker of any commit of mlbench. All that
it knows of that worker is the stages that it announces.
"""

import cProfile
import json
import os
import runpy
from types import CodeType
from typing import Any

OUTPUT_VARIABLE = "MLBENCH_PROFILE"


def identify(code: CodeType | str) -> tuple[str, str]:
    """A file and a name. A built-in function has no file."""
    return ("", code) if isinstance(code, str) else (code.co_filename, code.co_qualname)


def save(profile: cProfile.Profile) -> None:
    functions = [
        [
            identify(entry.code),
            entry.callcount,
            entry.inlinetime,
            [[identify(call.code), call.totaltime] for call in entry.calls or ()],
        ]
        for entry in profile.getstats()
    ]
    with open(os.environ[OUTPUT_VARIABLE], "a") as file:
        print(json.dumps(functions), file=file)


def serve() -> None:
    from mlbench.runner import protocol

    running: list[cProfile.Profile] = []

    class Message(protocol.Message):
        def model_dump_json(self, **options: Any) -> str:
            if running and (self.stage or self.reply):
                (profile := running.pop()).disable()
                save(profile)
            if self.stage == "timing":
                running.append(cProfile.Profile())
                running[0].enable()
            return super().model_dump_json(**options)

    vars(protocol)["Message"] = Message
    runpy.run_module("mlbench.runner.worker", run_name="__main__")


if __name__ == "__main__":
    serve()
