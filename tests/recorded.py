"""Mesa's recorded answers: the sample that is kept here, and the full reference data where it is present."""

import json
import lzma
from pathlib import Path

import pytest

from nvtarget import DataFile, DataType, Modifier, Op, Stage, SystemValue, get_target, parse_instruction

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "tests" / "sample"
REFERENCE = ROOT.parent / "shared" / "reference"

needs_reference = pytest.mark.skipif(not REFERENCE.is_dir(), reason="the full reference data is not here")

# In the order in which the queries take them.
ARGUMENTS = {
    "op": lambda name: Op[name.removeprefix("OP_")],
    "file": lambda name: DataFile[name.removeprefix("FILE_")],
    "type": lambda name: DataType[name.removeprefix("TYPE_")],
    "insn": parse_instruction,
    "s": int,
    "mod": lambda names: Modifier(sum(Modifier[name.upper()].value for name in names)),
    "ld": parse_instruction,
    "stage": Stage,
    "offset": int,
    "next": parse_instruction,
    "threads": int,
    "factor": float,
    "sv": lambda name: SystemValue[name],
    "index": int,
}


def rows(name, folder=REFERENCE):
    plain = folder / f"{name}.jsonl"
    with plain.open() if plain.exists() else lzma.open(f"{plain}.xz", "rt") as file:
        return [json.loads(line) for line in file]


def arguments(row):
    return [read(row[key]) for key, read in ARGUMENTS.items() if key in row]


def answer(row):
    return ARGUMENTS["file"](row["answer"]) if row["query"] == "nativeFile" else row["answer"]


def differences(some_rows, overlays=()):
    """The rows that the query, or its explanation, answers otherwise."""
    wrong, targets = [], {}
    for row in some_rows:
        key = row["chip"], row.get("overlay")
        if key not in targets:
            targets[key] = get_target(key[0], [key[1]] if key[1] else overlays)
        given, method = arguments(row), getattr(targets[key], row["query"])
        found = method(*given) if given else method, targets[key].explain(row["query"], *given).answer
        if any(one != answer(row) or type(one) is not type(answer(row)) for one in found):
            wrong.append(row)
    return wrong
