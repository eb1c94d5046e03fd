"""One chip's rules and matrix, and the walk down a list that finds the deciding rule."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..ir import Instruction, Register
from ..vocabulary import Op
from .chips import Chip
from .conditions import SHAPE, Condition, Rule, tests_stage
from .facts import Numbers, Question
from .matrix import Row
from .stack import Stack

CACHED = 1 << 15
_NO_NUMBERS = Numbers()


class Decision(NamedTuple):
    """`needs` says which numbers, if any, the answer may turn on besides the question."""

    answer: Any
    rule: Rule
    question: Question
    needs: int
    # Whether another stage might get another answer.
    staged: bool = False


class _Plan(NamedTuple):
    """The rules that a question leaves in the running, each with its conditions on numbers."""

    steps: tuple[tuple[Rule, tuple[Condition, ...]], ...]
    needs: int
    staged: bool


class _Rows(dict[Op, Row]):
    def __init__(self, stack: Stack, chip: Chip) -> None:
        self._stack, self._id = stack, chip.id

    def __missing__(self, op: Op) -> Row:
        cells = {cell.column: cell for cell in self._stack.cells[op] if self._id in cell.chips}
        return self.setdefault(op, Row(op, cells))


class Rulebook:
    def __init__(self, stack: Stack, chip: Chip) -> None:
        self.rows = _Rows(stack, chip)
        self.rules = {name: _reachable(rules, chip) for name, rules in stack.rules.items()}
        self._plans: dict[tuple[str, Question], _Plan] = {}

    def decide(self, list_name: str, question: Question, numbers: Numbers = _NO_NUMBERS) -> Decision:
        plan = self._plans.get((list_name, question))
        if plan is None:
            if len(self._plans) >= CACHED:
                self._plans.clear()
            plan = self._plans[list_name, question] = self._plan(list_name, question)
        for rule, conditions in plan.steps:
            for condition in conditions:
                if not condition.holds(question, numbers):
                    break
            else:
                return Decision(rule.answer, rule, question, plan.needs, plan.staged)
        raise AssertionError("the loader lets no list end without a catch-all")

    def about(self, list_name: str, insn: Instruction, **parts: Any) -> Decision:
        """Decide a question about an instruction."""
        return self.decide(list_name, Question(self.rows[insn.op], insn._shape, **parts), Numbers(insn))

    def constant(self, list_name: str, **parts: Any) -> Any:
        """The answer to a question about the chip itself."""
        return self.decide(list_name, Question(**parts)).answer

    def is_constant(self, register: Register, written: bool = True) -> bool:
        """Whether a register always reads the same. `written` says if the program might write it."""
        given = ("index", register.number), ("written", written)
        return not register.virtual and bool(
            self.constant("constant_register", file=register.file, given=given)
        )

    def _plan(self, list_name: str, question: Question) -> _Plan:
        def may_hold(condition: Condition) -> bool:
            return condition.needs != SHAPE or condition.holds(question, _NO_NUMBERS)

        steps, staged = [], False
        for rule in self.rules[list_name]:
            if not all(may_hold(c) or tests_stage(c) for c in rule.conditions):
                continue
            staged |= any(map(tests_stage, rule.conditions))
            if all(map(may_hold, rule.conditions)):
                steps.append((rule, tuple([c for c in rule.conditions if c.needs != SHAPE])))
                if not steps[-1][1]:
                    break
        return _Plan(tuple(steps), max([c.needs for _, rest in steps for c in rest], default=SHAPE), staged)


def _reachable(rules: list[Rule], chip: Chip) -> tuple[Rule, ...]:
    own = [rule for rule in rules if chip.id in rule.chips]
    return tuple(own[: next((n + 1 for n, rule in enumerate(own) if not rule.conditions), 0)])
