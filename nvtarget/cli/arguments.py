"""The commands, their options and their help."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from functools import partial
from typing import Any

from .. import __version__
from ..vocabulary import Stage


def _threads(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
        raise argparse.ArgumentTypeError(f"expected a positive number of threads, not {text!r}")
    return int(text)


_CHIP = "an id or a name: 0xa3, NVA3, gt215, sm_52"
_OPTIONS: dict[str, tuple[list[str], dict[str, Any]]] = {
    "chip": (["--chip"], {"required": True, "help": _CHIP}),
    "chip?": (["--chip"], {"help": f"{_CHIP}; without it, every chip"}),
    "overlay": (
        ["--overlay"],
        {
            "action": "append",
            "default": [],
            "help": "classic, strict or a YAML file; repeat it, and later ones win",
        },
    ),
    "stage": (
        ["--stage"],
        {
            "type": str.lower,
            "choices": [stage.value for stage in Stage],
            "metavar": "STAGE",
            "help": "for a program whose log names none: %(choices)s",
        },
    ),
    "threads": (
        ["--threads"],
        {"type": _threads, "help": "the threads of a block, which share its registers"},
    ),
    "op": (["op"], {"help": "OP_TXG, txg or texgather"}),
    "type": (["--type"], {"action": "append", "help": "a result type such as f32; without it, every type"}),
    "instruction": (["instruction"], {"help": "in single quotes, or - for standard input"}),
    "format": (["--format"], {"default": "simple", "help": "one of tabulate's: github, rst, html, tsv, ..."}),
    "first": (["first"], {"metavar": "CHIP", "help": _CHIP}),
    "second": (["second"], {"metavar": "OTHER", "nargs": "?", "help": "without it, CHIP with the overlays"}),
    "files": (
        ["files"],
        {"metavar": "FILE", "nargs": "+", "help": "a program or a log, or - for standard input"},
    ),
    "file": (
        ["files"],
        {"metavar": "FILE", "nargs": 1, "help": "a program or a log, or - for standard input"},
    ),
    "output": (
        ["-o", "--output"],
        {"metavar": "FILE", "help": "write here; a failure leaves the file as it was"},
    ),
    "keep-order": (["--keep-order"], {"action": "store_true", "help": "only write the codes"}),
    "safe": (["--safe"], {"action": "store_true", "help": "write slow codes that let nothing overlap"}),
    "timeline": (["--timeline"], {"action": "store_true", "help": "show why each instruction waits"}),
    "svg": (["--svg"], {"metavar": "FILE", "help": "draw the timelines before and after"}),
    "code": (
        ["code"],
        {"nargs": "+", "help": "bits, a 64-bit word, or CuAssembler, maxas or envytools notation"},
    ),
    "json": (["--json"], {"action": "store_true", "help": "print JSON"}),
}

# For each command: its module, what it does, its options, and an example.
_COMMANDS = {
    "query": (".lookups", "whether a chip has an op, and why", "chip? op type overlay", "--chip 0xa3 OP_TXG"),
    "explain": (
        ".lookups",
        "whether one instruction is legal, what else it could take, and its timing",
        "chip instruction stage threads overlay",
        "--chip gm204 'mad f32 $r0 $r1 0.1 $r2'",
    ),
    "chips": (".lookups", "the chips", "overlay", ""),
    "table": (".lookups", "a chip's matrix and rules", "chip format overlay", "--chip gm107"),
    "diff": (
        ".lookups",
        "how two chips differ, or what overlays change",
        "first second overlay",
        "gk104 gm107",
    ),
    "check": (
        ".programs",
        "what a chip cannot encode, and hazards in control codes",
        "chip files stage threads overlay",
        "--chip gm204 mesa.log",
    ),
    "info": (
        ".programs",
        "what each program uses",
        "chip files stage threads overlay",
        "--chip gk104 mesa.log",
    ),
    "schedule": (
        ".programs",
        "reorder for Maxwell or Pascal, and write control codes",
        "chip file output keep-order safe timeline svg stage overlay",
        "--chip gm20b shader.ir --svg timeline.svg",
    ),
    "fold": (
        ".programs",
        "move operands and modifiers into the instructions that can take them",
        "chip file output stage overlay",
        "--chip g80 --overlay strict naive.ir",
    ),
    "legalize": (
        ".programs",
        "rewrite what a chip cannot encode",
        "chip file output stage overlay",
        "--chip g80 --overlay strict naive.ir",
    ),
    "control": (".lookups", "decode a control code or a control word", "code", "0x102"),
}


def _examples(*commands: str) -> str:
    lines = [f"  nvtarget {command} {_COMMANDS[command][3]}".rstrip() for command in commands]
    return "\n".join([f"example{'s' * (len(lines) > 1)}:", *lines])


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    layout = partial(argparse.RawDescriptionHelpFormatter, width=100)
    parser = argparse.ArgumentParser(
        prog="nvtarget",
        description="What an NVIDIA chip can encode, and how it must be scheduled.",
        epilog=_examples(*_COMMANDS)
        + "\n\nexit status: 0 for an answer, 1 for an illegal program, 2 for bad input",
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=f"nvtarget {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module, summary, options, _) in _COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=summary, epilog=_examples(name), formatter_class=layout
        )
        command.set_defaults(module=module)
        for option in [*options.split(), "json"] if name in argv else ():
            command.add_argument(*_OPTIONS[option][0], **_OPTIONS[option][1])
    # A code of maxas can begin like an option: --:2:1:Y:2
    return parser.parse_args([f" {word}" if word.startswith("--:") else word for word in argv])
