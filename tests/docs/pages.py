"""The code blocks of the README and of the pages under docs/."""

import re
import shlex
import textwrap
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SHELL, YAML = "sh|bash|console", "yaml|yml"


def blocks_of(page, languages):
    fence = re.compile(rf"^ *```(?:{languages})\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
    return [*map(textwrap.dedent, fence.findall(page.read_text()))]


def pages_with(languages):
    return [
        pytest.param(blocks, id=str(page.relative_to(ROOT)))
        for page in PAGES
        if (blocks := blocks_of(page, languages))
    ]


def each_block(languages):
    return [
        pytest.param(block, id=f"{page.relative_to(ROOT)}-{number}")
        for page in PAGES
        for number, block in enumerate(blocks_of(page, languages), 1)
    ]


def is_workflow(example):
    return isinstance(example, dict) and "jobs" in example


def steps_of(workflow):
    return [step for job in workflow["jobs"].values() for step in job["steps"]]


def shell_lines(page):
    """Those of its shell blocks and its CI workflows, without prompts and comments."""
    workflows = filter(is_workflow, map(yaml.safe_load, blocks_of(page, YAML)))
    scripts = [step.get("run", "") for workflow in workflows for step in steps_of(workflow)]
    text = "\n".join(blocks_of(page, SHELL) + scripts).replace("\\\n", " ")
    return [re.sub(r"^\$ |(^|\s+)#.*", "", line) for line in text.splitlines()]


def arguments(line):
    """The words after `mlbench`, or none if the line does not call it."""
    found = re.search(r"(?:^|[|&;] *)(?:\w+=\S+ )*mlbench ([^|>&;]*)", line)
    return shlex.split(found[1]) if found else []


def lines_that_call(command):
    lines = (line for page in PAGES for line in shell_lines(page))
    found = [line for line in lines if arguments(line)[:1] == [command]]
    assert found, f"No page shows `mlbench {command}`."
    return list(dict.fromkeys(found))
