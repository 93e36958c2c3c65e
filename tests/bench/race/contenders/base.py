"""What the harness asks of a contender."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
#: Ways to do one workload, by name. Each launches, and waits.
Forms = dict[str, Callable[[], object]]

FAST_MATH = "RACE_FAST_MATH" in os.environ
KERNELS = Path(__file__).parents[2] / "kernels"


class Runner:
    """As it stands, for a contender that works in NumPy's memory."""

    #: False where the output is not the workload's answer.
    is_verified = True

    def upload(self, value: Any) -> Any:
        """An argument, in the form that the contender takes it."""
        return value

    def download(self, array: Any) -> Array:
        return array

    def clear(self, array: Any) -> None:
        array[...] = 0

    def forms(self, workload: str, size: int, arguments: list[Any]) -> Forms:
        raise NotImplementedError


def named_for(workload: str, functions: dict[str, Any], arguments: list[Any]) -> Forms:
    """The function called `workload`, and those called `workload_as_...`."""
    return {
        name: partial(function, *arguments)
        for name, function in functions.items()
        if name.split("_as_")[0] == workload
    }
