"""The child process: jobs come in on standard input, and messages go out on standard output."""

import faulthandler
import os
import sys
import threading

from mlbench.runner.protocol import Job, Message


def serve() -> None:
    # Whatever a library prints or reads must not touch the conversation.
    jobs, messages = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable(sys.stderr)
    lock, worker = threading.Lock(), os.getpid()

    def send(message: Message) -> None:
        if os.getpid() == worker:  # not in a process that a model forked
            with lock:
                messages.write(message.model_dump_json().encode() + b"\n")
                messages.flush()

    from mlbench.runner.child.sampler import Sampler

    sampler = Sampler(send)
    sampler.compiler.listen()
    for line in jobs:
        send(Message(reply=sampler.sample(Job.model_validate_json(line))))


if __name__ == "__main__":
    serve()
