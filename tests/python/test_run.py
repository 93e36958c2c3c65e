"""`kiln run` on a script with no launch block."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pexpect
import pytest
from conftest import KILN

SAXPY = """\
    import sys
    import numpy as np
    from numba import cuda, float32

    WEIGHTS = np.array([1, 10], np.float32)

    @cuda.jit
    def saxpy(a, x, y, unused):
        i = cuda.grid(1)
        y[i] = float32(a) * x[i] * WEIGHTS[i % 2]

    x, y = np.arange(4, dtype=np.float32), np.zeros(4, np.float32)
"""


@pytest.fixture(scope="session")
def bare_python(tmp_path_factory):
    """Makes an environment that has only the named packages."""

    def make(*names):
        root = tmp_path_factory.mktemp("bare")
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", root], check=True)
        [packages] = root.glob("lib/*/site-packages")
        for name in names:
            for found in Path(np.__file__).parents[1].glob(f"{name}*"):
                (packages / found.name).symlink_to(found)
        return str(root / "bin/python")

    return make


def test_a_driver_needs_only_numpy(command, write, bare_python, monkeypatch):
    ending = """
    from numba import njit
    saxpy[1, 4](2, x, y, x)
    print(y, sys.argv[1:], __name__, "é")
    print("aside", file=sys.stderr)
    njit(len)
    """
    script = write(SAXPY + ending)
    monkeypatch.setenv("KILN_PYTHON", bare_python("numpy"))
    result = command("run", script, "--", "-n", "3")
    assert result.stdout == "[ 0. 20.  4. 60.] ['-n', '3'] __main__ é\n"
    assert "aside\n" in result.stderr and "`numba.njit` is not part of Kiln" in result.stderr
    for python, words in [(bare_python(), "-m pip install numpy"), ("nowhere", "cannot start")]:
        monkeypatch.setenv("KILN_PYTHON", python)
        result = command("run", script)
        assert result.returncode == 1 and words in result.stderr


def test_an_installed_numba_keeps_working_in_spawned_children_too(command, write):
    ending = """
    import multiprocessing, numba, numba.cuda

    def work(a):
        saxpy[1, 4](a, x, y, x)
        return numba.njit(float32(float32[:]))(lambda y: y.sum())(y)

    if __name__ == "__main__":
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(numba.cuda.__name__, work(1), pool.map(work, [2]))
    """
    result = command("run", write(SAXPY + ending))
    assert (result.stdout, result.returncode) == ("kiln.cuda 42.0 [84.0]\n", 0), result.stderr


def test_only_what_is_needed_moves_and_a_kernel_builds_once(command, write):
    ending = """
    saxpy[1, 4](1.0, x, y, np.ones(9))
    d_x, d_y = cuda.to_device(x), cuda.device_array_like(y)
    for a in range(20):
        saxpy[1, 4](a / 2, d_x, d_y, np.ones(9))
    d_y.copy_to_host()
    """
    report = json.loads(command("run", write(SAXPY + ending), "--device=opencl", "--json").stdout)
    moves = [(it["direction"], it["array"]) for it in report["steps"] if it["step"] == "transfer"]
    assert [it for it in moves if it[1] != "WEIGHTS"] == [
        ("upload", "x"),
        ("download", "y"),
        ("upload", "device array"),
        ("download", "device array"),
    ]
    kinds = [step["step"] for step in report["steps"]]
    assert (kinds.count("translate"), kinds.count("launch")) == (2, 21)
    assert report["steps"][kinds.index("launch")]["lines"] == [9, 10]
    [result] = [array for array in report["arrays"] if array["written"]]
    assert (result["name"], result["preview"]) == ("y", [0, 95, 19, 285])


@pytest.mark.parametrize(
    ("ending", "line", "words"),
    [
        ("saxpy[1, 5](1, x, y, x)", 10, "IndexError: index 4 is out of range for `x`"),
        ("saxpy[1, 4](1, 2, y, x)", 10, "cannot be indexed"),
        ("np.zeros(-1)", 13, "ValueError: negative dimensions"),
        ("__import__('other')", 13, "KeyError: 'é'"),
        ("sys.exit(3)", None, "exit status: 3"),
        ("print x", 13, "Python 2"),
    ],
)
def test_errors_give_their_line(command, write, ending, line, words):
    write("{}['é']", "other.py")
    result = command("run", write(f"{SAXPY}    {ending}"), "--json")
    first = json.loads(result.stdout)["diagnostics"][0]
    assert (result.returncode, first["line"]) == (1, line)
    assert words in f"{first['message']} {first['help']}"
    assert ('other.py", line 1' in result.stderr) == ("other" in ending)


def test_a_script_that_only_defines_gets_a_proposal(command, write):
    result = command("run", write(SAXPY))
    assert result.returncode == 1 and "# /// launch" in result.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_prints_stream_and_the_driver_ends_with_kiln(command, write, tmp_path, ending):
    os.mkfifo(tmp_path / "alive")
    script = write("""
        import subprocess
        from Urutu import *

        @Urutu
        def forever(a):
            while a[0] == 0:
                a[1] += 1

        alive = open("alive", "w")
        subprocess.Popen(["sleep", "600"], stdout=alive)
        print("started")
        forever([1], [0, 0])
    """)
    with subprocess.Popen([KILN, "run", script], stdout=subprocess.PIPE) as process:
        with open(tmp_path / "alive") as alive:
            assert process.stdout.readline() == b"started\n"
            process.send_signal(ending)
            # The end of the file comes only once the driver and its child have both gone.
            subprocess.run(["cat"], stdin=alive, timeout=60, check=True)


def test_a_driver_that_dies_takes_its_launch_with_it(command, write):
    script = write("""
        import signal
        from Urutu import *

        @Urutu
        def forever(a):
            while a[0] == 0:
                a[1] += 1

        signal.alarm(1)
        forever([1], [0, 0])
    """)
    result = command("run", script)
    assert result.returncode == 1 and "SIGALRM" in result.stderr


def test_a_captured_launch_replays_without_python(command, write, tmp_path, monkeypatch):
    ending = """
    from Urutu import *

    def total(a):
        return a.sum()

    @Urutu("gpu")
    def staged(a, same, d, flag, small):
        a[tx] += flag * small
        d[0] = cpu.total(same)

    for a in (1.5, 2.5):
        saxpy[2, 2](a, cuda.to_device(x)[::-1], y, np.eye(2).T)
        staged([4], y, y, np.zeros(1), True, np.int16(-3))
    """
    result = command("run", write(SAXPY + ending), "--capture=out", "--launch=2")
    assert result.returncode == 0, result.stderr
    assert command("run", "script.py", "--capture=out", "--launch=3").returncode == 1
    monkeypatch.setenv("KILN_PYTHON", "nowhere")
    for name, array, expected in [("saxpy", "y", [7.5, 50, 2.5, 0]), ("staged", "d", [48])]:
        result = command("run", f"out/{name}/{name}.py", "--save=saved")
        assert result.returncode == 0, result.stderr
        assert np.load(tmp_path / f"saved/{array}.npy").tolist() == expected
    assert "__global__" in command("translate", "out/saxpy/saxpy.py", "--to=cuda").stdout


def test_type_names_come_from_numba_cuda_too(command, write):
    script = write("""
        import numpy as np
        from numba import cuda, vectorize
        from numba.cuda import int32, types
        from numba.cuda.types import float32

        @cuda.jit(types.void(int32[:]))
        def mirror(x):
            own = cuda.local.array(1, cuda.int32)
            own[0] = x[3 - cuda.grid(1)]
            cuda.cg.this_grid().sync()
            x[cuda.grid(1)] = own[0]

        x = np.arange(4, dtype=np.int32)
        mirror[2, 2](x)
        print(x, vectorize([float32(float32)])(lambda v: v + 1)(np.float32(1)))
    """)
    assert "[3 2 1 0] 2.0" in command("run", script).stdout


ECHO = """
    import sys
    print(input("name? ").upper(), sys.stdin.isatty())
    if not sys.stdin.isatty():
        print(sys.stdin.read().split())
"""


def test_a_driver_reads_standard_input(command, write):
    words = [KILN, "run", write(ECHO)]
    ran = subprocess.run(words, input="é\n1 2", capture_output=True, encoding="utf-8", timeout=60)
    assert ran.stdout == "name? É False\n['1', '2']\n", ran.stderr


def test_a_driver_reads_the_terminal(command, write):
    terminal = pexpect.spawn(KILN, ["run", str(write(ECHO))], timeout=60)
    terminal.expect_exact("name? ")
    terminal.sendline("kiln")
    terminal.expect_exact("KILN True")
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == 0


def test_a_decorator_of_the_scripts_own_makes_it_a_driver(command, write):
    ran = command("run", write("def now(f): f()\n@now\ndef main(): print('ran')\n"))
    assert ran.stdout == "ran\n", ran.stderr
