"""Who takes part, and how each is set up."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from .workloads import BY_NAME, COMPUTE_BOUND, STANDARD, STREAMING


@dataclass(frozen=True)
class Contender:
    name: str
    module: str
    workloads: Collection[str] = tuple(BY_NAME)
    environment: dict[str, str] = field(default_factory=dict)
    #: How many cores it may use, if not all.
    cores: int | None = None

    def and_fast(self) -> list["Contender"]:
        environment = self.environment | {"RACE_FAST_MATH": "1"}
        return [self, replace(self, name=f"{self.name}-fast", environment=environment)]


_STANDARD = [it.name for it in STANDARD]
_NATIVE = {"KILN_DEVICE": "cpu", "KILN_CPU_TIER": "native"}
# Unbound, two OpenMP threads may be left spinning on one core.
_OPENMP = {"OMP_PROC_BIND": "true"}

ROSTER = {
    it.name: it
    for it in [
        *Contender("kiln", "kiln_forms", environment=_NATIVE).and_fast(),
        Contender(
            "kiln-executor", "kiln_forms", environment=_NATIVE | {"KILN_CPU_TIER": "executor"}
        ),
        Contender("kiln-opencl", "kiln_forms", environment={"KILN_DEVICE": "opencl"}),
        Contender("kiln-1-core", "kiln_forms", COMPUTE_BOUND, _NATIVE, cores=1),
        Contender("kiln-2-cores", "kiln_forms", COMPUTE_BOUND, _NATIVE, cores=2),
        Contender("numpy", "numpy_forms"),
        *Contender("numba", "numba_forms", environment=_OPENMP).and_fast(),
        # Fast math is Taichi's default, so these two count on both sides.
        Contender("taichi", "taichi_forms", _STANDARD),
        Contender("taichi-fields", "taichi_forms", _STANDARD, {"RACE_FIELDS": "1"}),
        *Contender("warp", "warp_forms", _STANDARD).and_fast(),
        *Contender("pocl", "opencl_forms").and_fast(),
        Contender("memory", "memory_forms", STREAMING, _OPENMP),
        Contender(
            "memory-non-temporal", "memory_forms", STREAMING, _OPENMP | {"RACE_NON_TEMPORAL": "1"}
        ),
    ]
}
