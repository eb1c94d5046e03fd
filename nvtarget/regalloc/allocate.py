"""Register allocation: lower to copies, find values, coalesce, place, and spill until everything fits."""

from __future__ import annotations

from ..errors import NvtargetError, require, require_within
from ..ir import Program
from ..ir.operands import LARGEST
from ..targets.target import Target, rulebook
from ..vocabulary import DataFile, Op
from .code import Code, Kind
from .collector import collector_paused
from .constraints import register_budgets
from .fitting import Fitting
from .frugal import reorder_frugally
from .lowering import Lowering
from .webs import flow_forwards, inputs, split_into_webs


def allocate(
    program: Program,
    target: Target,
    registers: int | None = None,
    reorder: bool = False,
    spill_base: int | None = None,
) -> Program:
    """The program on real registers, of which at most `registers` are general ones.

    Values that do not fit go to `l[]`, from `spill_base` on or else after what the program names. With
    `reorder` the instructions of each block may take another order, if that needs fewer registers.
    """
    require(program, Program, "program")
    require(reorder, bool, "reorder")
    budgets = register_budgets(rulebook(require(target, Target, "target")), registers)
    if spill_base is not None:
        require_within(spill_base, 0, LARGEST // 2, "spill_base")
    if not program.instructions:
        return program
    with collector_paused():
        return _allocated(program, target, budgets, reorder, spill_base)


def _allocated(
    program: Program, target: Target, budgets: dict[DataFile, int], reorder: bool, spill_base: int | None
) -> Program:
    candidates = [_values(program, target)]
    if reorder:
        candidates.append(_values(program, target))
        reorder_frugally(candidates[1])
    fits, errors = {}, []
    for code in candidates:
        try:
            fits[code] = Fitting(code, budgets, spill_base).run()
        except NvtargetError as error:
            errors.append(error)
    if not fits:
        raise errors[0]
    best = min(fits, key=lambda code: (fits[code].spilled, fits[code].registers))
    return best.numbered(fits[best].numbers)


def _values(program: Program, target: Target) -> Code:
    code = Code(program, target)
    Lowering(code).run()
    given = inputs(code)
    _mark_outputs(code)
    split_into_webs(code, given)
    return code


def _mark_outputs(code: Code) -> None:
    """Each way out reads the `$` registers that the program wrote, unless a call has taken them since."""
    allocated = {index for index, variable in enumerate(code.variables) if variable.number is not None}
    changes = [
        {
            variable: node.kind is not Kind.FORGET and node.insn.op is not Op.CALL
            for node in nodes
            for variable in node.writes
            if variable in allocated and not (node.insn.op is Op.CALL and node.kept)
        }
        for nodes in code.blocks
    ]
    written: list[set[int]] = [set() for _ in changes]
    flow_forwards(code.flow, written, changes, [allocated] * len(changes))
    for block, node in code.ways_out():
        outputs = dict.fromkeys(written[block], True) | changes[block]
        node.reads += sorted(variable for variable in outputs if outputs[variable])
