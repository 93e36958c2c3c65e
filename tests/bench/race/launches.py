"""The kernels and block shapes that are tried for a workload, in every GPU language alike."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Launch:
    kernel: str
    threads: tuple[int, ...]
    blocks: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.kernel} {'x'.join(map(str, self.threads))}"


def launches(workload: str, size: int) -> list[Launch]:
    def covering(*threads: int, kernel: str = workload, each: int = 1) -> Launch:
        return Launch(kernel, threads, tuple(-(-size // (it * each)) for it in threads))

    match workload:
        case "mandelbrot" | "blur5x5" | "jacobi" | "greyscale":
            return [covering(16, 16), covering(256, 1)]
        case "nbody":
            return [covering(64), covering(256)]
        case "matmul":
            return [covering(16, 16), covering(256, 1), covering(16, 16, kernel="matmul_tiled")]
        case "reduce_sum":
            return [
                covering(256, kernel="sum_1"),
                covering(256, kernel="sum_32", each=32),
                Launch("sum_striding", (256,), (1024,)),
            ]
        case "histogram":
            return [covering(256), covering(256, kernel="histogram_shared", each=64)]
        case "transpose":
            return [covering(16, 16), covering(32, 32, kernel="transpose_tiled")]
        case "heat3d":
            return [covering(8, 8, 8), covering(32, 4, 2)]
        case "moving_mean":
            return [covering(100)]
        case _:
            return [covering(256)]
