"""Each contender's best time, and ratios of them."""

import math
import statistics
from collections.abc import Iterable

from .heats import Result

#: Contenders whose best time stands for them all.
Side = tuple[str, ...]

TAICHI = ("taichi", "taichi-fields")
#: The peers that run GPU-style kernels.
GPU_STYLE = (*TAICHI, "warp", "pocl")
GPU_STYLE_FAST = (*TAICHI, "warp-fast", "pocl-fast")


def best_time(result: Result) -> float:
    """The least of the medians, since other work on a machine only ever adds time."""
    return min((min(rounds) for rounds in result["times"].values()), default=math.nan)


class Scores:
    """What was not measured is NaN, and so is whatever is computed from it."""

    def __init__(self, results: list[Result]) -> None:
        self._times = {(it["workload"], it["contender"]): best_time(it) for it in results}
        self.workloads = list(dict.fromkeys(it["workload"] for it in results))

    def time(self, workload: str, side: Side) -> float:
        # BLAS is no peer of a kernel compiler, so it counts only where NumPy stands alone.
        names = [it for it in side if (workload, it) != ("matmul", "numpy") or len(side) == 1]
        times = (self._times.get((workload, name), math.nan) for name in names)
        return min((it for it in times if not math.isnan(it)), default=math.nan)

    def ratio(self, workload: str, over: Side, under: Side) -> float:
        return self.time(workload, over) / self.time(workload, under)

    def mean_ratio(self, workloads: Iterable[str], over: Side, under: Side) -> float:
        return math.exp(statistics.fmean(math.log(self.ratio(it, over, under)) for it in workloads))
