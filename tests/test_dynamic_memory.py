"""Working memory that does not grow with the steps."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")

SCRIPT = """
import re, sys
from pathlib import Path
import sepset as ss
from dynamic_reference import ring

def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])

umbrella = ss.example("umbrella")
run = eval("lambda steps: " + sys.argv[1])
run(1000)
before = peak()
run(int(sys.argv[2]))
print(peak() - before)
"""


# Prediction filters steps that take no memory as observations, and one seen step keeps the chain relevant.
@pytest.mark.parametrize(
    ("call", "steps"),
    [
        ("umbrella.predict([{'umbrella': 'yes'}], steps, [])", 3_000_000),
        ("ring(2).predict([{'y0': 0}], steps, [])", 1_000_000),
        ("ring(6).predict([{'y0': 0}], steps, [])", 100_000),
        (
            "ring(6).predict([{'y0': 0}], steps, [], method=ss.BoyenKoller([[f'x{i}'] for i in range(6)]))",
            100_000,
        ),
        ("sum(len(t.update({'y0': i % 2})) for t in [ring(3).tracker()] for i in range(steps))", 100_000),
    ],
)
@pytest.mark.measures_memory
def test_filtering_takes_constant_memory(call, steps):
    command = [sys.executable, "-c", SCRIPT, call, str(steps)]
    growth = subprocess.run(
        command, cwd=Path(__file__).parent, capture_output=True, text=True, check=True
    ).stdout
    assert int(growth) < 1_000_000
