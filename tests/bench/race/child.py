"""One contender's process. It answers a line of JSON with a line of JSON."""

import importlib
import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .contenders.base import Forms, Runner
from .workloads import BY_NAME

SECONDS_A_TURN = 0.1
LEAST_LAUNCHES = 3
#: A form that is this much slower than the contender's best is timed no more.
HOPELESS = 1.5


def _peak_bytes() -> int:
    # `getrusage` would count the parent's peak too.
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _median_milliseconds(launch: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < LEAST_LAUNCHES or sum(times) < SECONDS_A_TURN:
        start = time.perf_counter()
        launch()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


class Child:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.forms: Forms = {}
        #: Kept here, since a form need not keep its arguments alive.
        self.arguments: list[Any] = []

    def prepare(self, workload: str, size: int, arguments: list[Any], answer: str) -> Any:
        """Builds and verifies each form. A string among the arguments is an array's file."""
        runner, work = self.runner, BY_NAME[workload]
        self.forms, self.arguments, wrong, peak = {}, [], [], 0
        arguments = [runner.upload(np.load(it) if isinstance(it, str) else it) for it in arguments]
        self.arguments, out = arguments, arguments[-1]
        for name, launch in runner.forms(workload, size, arguments).items():
            if work.accumulates:
                launch = self._after_clearing(out, launch)
            runner.clear(out)
            launch()
            # Verifying takes memory of its own.
            peak = peak or _peak_bytes()
            if not runner.is_verified or work.accepts(runner.download(out), np.load(answer, "r")):
                self.forms[name] = launch
            else:
                wrong.append(name)
        return {"wrong": wrong, "peak_bytes": peak}

    def _after_clearing(self, out: Any, launch: Callable[[], object]) -> Callable[[], object]:
        return lambda: (self.runner.clear(out), launch())

    def time(self) -> dict[str, float]:
        times = {name: _median_milliseconds(launch) for name, launch in self.forms.items()}
        for name, taken in times.items():
            if taken > HOPELESS * min(times.values()):
                del self.forms[name]
        return times


def main(module: str) -> None:
    # Libraries print banners, which must not be taken for replies.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    child = Child(importlib.import_module(f".contenders.{module}", __package__).Contender())
    for line in sys.stdin:
        method, arguments = json.loads(line)
        print(json.dumps(getattr(child, method)(*arguments)), file=replies)


if __name__ == "__main__":
    main(sys.argv[1])
