"""Asks NVIDIA's disassembler about words. It is slow to start, so ask about many at once."""

import re
import shutil
import struct
import subprocess
import tempfile

import pytest

needs_nvdisasm = pytest.mark.skipif(not shutil.which("nvdisasm"), reason="nvdisasm is not on the PATH")

NOP, EXIT = 0x50B0000000070F00, 0xE30000000007000F
CODE = 0x7F1


def address_of(position):
    return 8 * (position + position // 3 + 1)


def code_of(words, codes=()):
    words = [*words, *[NOP] * (-len(words) % 6)]
    codes = [*codes, *[CODE] * (len(words) - len(codes))]
    return b"".join(
        struct.pack("<4Q", codes[n] | codes[n + 1] << 21 | codes[n + 2] << 42, *words[n : n + 3])
        for n in range(0, len(words), 3)
    )


def run(data, *options):
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        return subprocess.run(["nvdisasm", "--no-vliw", *options, file.name], capture_output=True, text=True)


def texts(words, codes=(), chip="SM61"):
    """The text of each word, or None if it is refused. A refusal hides all text, so it takes a second run."""
    options = "--binary", chip, "--no-dataflow"
    answer = run(code_of(words, codes), *options)
    refused = {int(address, 16) for address in re.findall(r"at address (0x\w+)", answer.stderr)}
    if refused:
        accepted = [NOP if address_of(n) in refused else word for n, word in enumerate(words)]
        codes = [CODE if address_of(n) in refused else code for n, code in enumerate(codes)]
        answer = run(code_of(accepted, codes), *options)
    assert not answer.returncode, answer.stderr
    found = {
        int(address, 16): text for address, text in re.findall(r"/\*(\w{4,})\*/ +(.*?) *;", answer.stdout)
    }
    return [None if address in refused else found[address] for address in map(address_of, range(len(words)))]


def cubin_of(code):
    """The least ELF file that holds one kernel for sm_61. Life ranges are not printed for bare code."""
    header = b"\x7fELF\2\1\1\x33\7".ljust(16, b"\0")
    header += struct.pack("<HHIQQQIHHHHHH", 2, 190, 129, 0, 0, 64, 0x3D053D, 64, 56, 0, 64, 4, 1)
    section = struct.Struct("<IIQQQQIIQQ").pack
    strings = section(1, 3, 0, 0, 320, 32, 0, 0, 1, 0)
    symbols = section(9, 2, 0, 0, 352, 48, 1, 1, 8, 24)
    text = section(17, 1, 6, 0, 400, len(code), 2, 255 << 24 | 1, 32, 0)
    names = b"\0.strtab\0.symtab\0.text.k\0".ljust(32, b"\0")
    kernel = struct.pack("<IBBHQQ", 23, 0x12, 0x10, 3, 0, len(code))
    return header + bytes(64) + strings + symbols + text + names + bytes(24) + kernel + code


def registers(words):
    """The names of the registers that each word reads, and of those that it writes."""
    answer = run(cubin_of(code_of([*words, EXIT])), "--print-life-ranges", "--life-range-mode", "narrow")
    assert not answer.returncode, answer.stderr
    lines = [line.split("// |") for line in answer.stdout.splitlines() if "// |" in line]
    # The chart's head names the files, and then has each register's number written downwards.
    titles, *head = [chart for _, chart in lines[: next(n for n, (_, c) in enumerate(lines) if "#" in c) + 1]]
    names = {}
    for column in (n for n, digit in enumerate(head[-1]) if digit.isdigit()):
        file = titles.split("|")[titles.count("|", 0, column)].strip()
        if file in ("GPR", "PRED"):
            names[column] = {"GPR": "R", "PRED": "P"}[file] + str(int("".join(row[column] for row in head)))
    charts = [chart for text, chart in lines if re.match(r"\s*/\*\w+\*/ +\S", text)]
    return [
        tuple({name for column, name in names.items() if chart[column] in marks} for marks in ("vx", "^x"))
        for chart in charts[: len(words)]
    ]
