"""Compiles Kiln's CUDA C and the hand-written version with NVRTC, and compares the machine code.

It needs no GPU, and runs nothing.
"""

import argparse
import ctypes
import re
import subprocess
import tempfile
from importlib import metadata
from pathlib import Path

from .contenders.base import KERNELS
from .contenders.kiln_forms import configured
from .launches import launches
from .report import table
from .workloads import STANDARD


def _installed(package: str, pattern: str) -> Path:
    [file] = [it for it in metadata.files(package) or [] if re.fullmatch(pattern, it.name)]
    return Path(file.locate())


def _compile(source: str, options: list[str]) -> tuple[bytes, str]:
    """The CUBIN, and the assembler's report."""
    nvrtc = ctypes.CDLL(str(_installed("nvidia-cuda-nvrtc-cu12", r"libnvrtc\.so\.\d+")))
    program, size = ctypes.c_void_p(), ctypes.c_size_t()

    def product(name: str) -> bytes:
        nvrtc[f"nvrtcGet{name}Size"](program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        nvrtc[f"nvrtcGet{name}"](program, buffer)
        return buffer.raw

    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None)
    flags = [it.encode() for it in (*options, "--ptxas-options=-v")]
    status = nvrtc.nvrtcCompileProgram(program, len(flags), (ctypes.c_char_p * len(flags))(*flags))
    cubin, log = product("CUBIN"), product("ProgramLog").decode()
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    if status:
        raise RuntimeError(log)
    return cubin, log


def _costs(source: str, options: list[str]) -> dict[str, tuple[int, int]]:
    """Each kernel's registers and instructions, without those that pad its end."""
    cubin, log = _compile(source, options)
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(cubin)
        command = [_installed("nvidia-cuda-nvdisasm", "nvdisasm"), "--print-code", file.name]
        _, *sections = re.split(
            r"(?m)^\.text\.(\w+):$",
            subprocess.run(command, capture_output=True, text=True, check=True).stdout,
        )
    registers = dict(re.findall(r"(?s)entry function '(\w+)'.*?Used (\d+) registers", log))
    return {
        name: (int(registers[name]), len(re.findall(r"/\*[0-9a-f]{4,}\*/ +(?!NOP)\S", code)))
        for name, code in zip(sections[::2], sections[1::2], strict=True)
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run registers", description=__doc__)
    parser.add_argument("--architecture", default="sm_86", help="default: sm_86")
    default = [f"--gpu-architecture={parser.parse_args().architecture}"]
    modes = [default, [*default, "--use_fast_math"]]
    by_hand = [_costs((KERNELS / "handwritten.cu").read_text(), it) for it in modes]
    rows = []
    for workload in STANDARD:
        tried = launches(workload.name, workload.size)
        launch = next(it for it in tried if it.kernel in by_hand[0])
        source = configured(launch, "source", "cuda")(*workload.make(workload.size))
        rows.append([f"`{launch.kernel}`"])
        for options, theirs in zip(modes, by_hand, strict=True):
            pairs = zip(_costs(source, options)[launch.kernel], theirs[launch.kernel], strict=True)
            rows[-1] += [f"{kilns} / {hand}" for kilns, hand in pairs]
    head = ["Registers", "Instructions"]
    print(table(["Kiln / by hand", *head, *(f"{it}, fast math" for it in head)], rows))


if __name__ == "__main__":
    main()
