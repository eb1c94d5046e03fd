"""The time to disassemble words that were not seen before, text included, in empty method calls.

python benchmarks/disassembly.py
"""

import json
import random
import resource
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path
from statistics import mean
from time import process_time

from workload import REAL, rows

from nvtarget import get_target
from nvtarget.sass.codec import assemble
from nvtarget.sass.kernel import disassemble

SAMPLE = Path(__file__).resolve().parents[1] / "tests" / "sample" / "sass-instructions.jsonl"
CONTROL_WORD = 0x7F1 | 0x7F1 << 21 | 0x7F1 << 42
KERNEL_LENGTH = 1500
LIMIT = 300


class Empty:
    def one(self, a):
        pass


def empty_call():
    """Seconds for one."""
    empty, items = Empty(), [object()] * 100_000
    start = process_time()
    for item in items:
        empty.one(item)
    return (process_time() - start) / len(items)


def distinct_words():
    """Each word that ptxas wrote, once. Without the reference data, the sample's words with other guards."""
    if REAL:
        kernels = rows("sass-kernels")
        words = {int(word, 16) for kernel in kernels for n, word in enumerate(kernel["words"]) if n % 4}
    else:
        sample = [int(json.loads(line)["word"], 16) for line in SAMPLE.read_text().splitlines()]
        words = {word ^ guard << 16 for word in sample for guard in range(16)}
    return random.Random(0).sample(sorted(words), len(words) // 3 * 3)


def code_of(words):
    return b"".join(struct.pack("<4Q", CONTROL_WORD, *words[n : n + 3]) for n in range(0, len(words), 3))


def nvdisasm_seconds(code):
    with tempfile.NamedTemporaryFile() as file:
        file.write(code)
        file.flush()
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = ["nvdisasm", "--binary", "SM61", "--no-dataflow", file.name]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    words, target = distinct_words(), get_target("sm_61")
    start = process_time()
    least = code_of([assemble("NOP")[0]] * 3)
    print(f"load the instruction set: {1000 * (process_time() - start):.0f} ms")

    # A word is new only once, so there is no best of several. In turns, a busy moment hits both alike.
    seconds, units = 0.0, []
    for first in range(0, len(words), KERNEL_LENGTH):
        code = code_of(words[first : first + KERNEL_LENGTH])
        units.append(empty_call())
        start = process_time()
        texts = [insn.text for insn in disassemble(code, target).instructions]
        seconds += process_time() - start
        assert all(texts)
    unit = mean(units)
    calls = seconds / len(words) / unit
    print(f"disassemble {len(words):,} distinct words: {calls:.0f} calls each (limit {LIMIT})")

    if shutil.which("nvdisasm"):
        whole, start_up = nvdisasm_seconds(code_of(words)), nvdisasm_seconds(least)
        calls, net = (seconds / len(words) / unit for seconds in (whole, whole - start_up))
        print(f"nvdisasm on the same words: {calls:.0f} calls each, or {net:.0f} without its start-up")


if __name__ == "__main__":
    main()
