"""Runs a workload on several contenders, who take turns."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from .roster import Contender
from .workloads import Workload


class Result(TypedDict):
    contender: str
    workload: str
    #: The work, as a multiple of the usual.
    work: float
    array_bytes: int
    #: The process's peak so far, when it had launched once.
    peak_bytes: int
    #: For each right form, the median milliseconds of each round.
    times: dict[str, list[float]]
    wrong: list[str]


class Process:
    """A contender's process. Between requests it is stopped, or its idle threads might spin."""

    def __init__(self, contender: Contender) -> None:
        self.contender = contender
        cores = sorted(os.sched_getaffinity(0))[: contender.cores]
        pinned = ["taskset", "--cpu-list", ",".join(map(str, cores))]
        self._process = subprocess.Popen(
            [*pinned, sys.executable, "-m", f"{__package__}.child", contender.module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[1],
            env=os.environ | {"TI_SKIP_VERSION_CHECK": "ON"} | contender.environment,
            text=True,
        )

    def ask(self, method: str, *arguments: object) -> Any:
        process = self._process
        assert process.stdin and process.stdout
        process.send_signal(signal.SIGCONT)
        print(json.dumps([method, arguments]), file=process.stdin, flush=True)
        if not (reply := process.stdout.readline()):
            sys.exit(f"{self.contender.name} failed; `--contenders` can leave it out")
        process.send_signal(signal.SIGSTOP)
        return json.loads(reply)

    def end(self) -> None:
        self._process.kill()
        self._process.wait()


@contextmanager
def started(contenders: list[Contender]) -> Iterator[list[Process]]:
    processes = [Process(it) for it in contenders]
    try:
        yield processes
    finally:
        for process in processes:
            process.end()


def _saved(value: Any, path: str) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    np.save(path, value)
    return path


def run_heat(
    workload: Workload, scale: float, everyone: list[Process], rounds: int
) -> list[Result]:
    processes = [it for it in everyone if workload.name in it.contender.workloads]
    size = workload.size_at(scale)
    arguments = workload.make(size)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        given = [_saved(it, f"{folder}/{at}.npy") for at, it in enumerate(arguments)]
        answer = _saved(workload.answer(arguments), f"{folder}/answer.npy")
        request = ("prepare", workload.name, size, given, answer)
        prepared = list(pool.map(lambda it: it.ask(*request), processes))
    results = [
        Result(
            contender=process.contender.name,
            workload=workload.name,
            work=(size / workload.size) ** workload.power,
            array_bytes=sum(getattr(it, "nbytes", 0) for it in arguments),
            times={},
            **reply,
        )
        for process, reply in zip(processes, prepared, strict=True)
    ]
    for _ in range(rounds):
        for process, result in zip(processes, results, strict=True):
            for form, taken in process.ask("time").items():
                result["times"].setdefault(form, []).append(taken)
    return results
