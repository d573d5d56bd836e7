"""Carry out a plan with the real schedule and sampler, but without workers or limits."""

import gc
from unittest import mock

from mlbench.runner.child import sampler
from mlbench.runner.driver import Driver, Listener
from mlbench.runner.executors.executor import Executor
from mlbench.runner.protocol import Job, Reply
from mlbench.runner.provenance.environment import empty_result
from mlbench.runner.staging import stage_datasets


class InProcess(Executor):
    def __init__(self):
        self._sampler = sampler.Sampler(lambda message: None)

    def execute(self, job, tick):
        reply = self._sampler.sample(Job.model_validate_json(job.model_dump_json()))
        return Reply.model_validate_json(reply.model_dump_json())

    def host_of(self, case):
        return "here"


def carry_out(plan, folder, change=lambda result: None):
    """`change` may alter the empty result before its samples are taken."""
    folder.mkdir(exist_ok=True)
    folders, datasets = stage_datasets(plan, folder)
    change(result := empty_result(plan, datasets))
    # These steady the clock, and in this large process would take most of the time.
    with mock.patch.object(gc, "collect"), mock.patch.object(gc, "freeze"):
        driver = Driver(plan, folders, InProcess(), Listener(), tunes=False)
        driver.take_samples(result.cases, plan.config.repeats)
    return result
