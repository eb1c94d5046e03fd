"""The one cache behind every query.

A query is written as a method that checks its arguments and gives a plan. `@query` puts in its place a method
that gives the answer, and looks for it in three places:

1. among the answers, under the shapes of the arguments and the key of an offered operand;
2. among the plans, under the shapes alone, to test the numbers against what is left of the rules;
3. in the rules, by calling the method as it was written. Bad arguments end here too, since no cache has them.

A shared lookup would cost one more call, which is as much as the whole of step 1. So the method is generated.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from ..ir import Instruction
from ..ir.operands import kind_tells_shape
from ..rules.plans import OFFERED, Decision, Plan

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")

# How many answers and plans a target keeps. Past that it forgets them all, which is always safe.
KEPT = 1 << 17

_FIND_ANSWER = """
    try:
        if {exact}:
            return self.{answers}[{answer_path}]
    except MISS:
        pass
"""
_METHOD = """
def {name}(self, {parameters}):{find_answer}
    try:
        found = self._plans[{index}][{plan_path}] if {exact} else None
    except MISS:
        found = None
    if found is None:
        return learn(self, {parameters})
    decide, answers = found
    answer = decide({insn}, {other})[0]
    if answers is not None:
        answers[{last_key}] = answer
        self._room -= 1
        if self._room < 0:
            self._forget()
    return answer

def keys({parameters}):
    return {exact}, [{answer_keys}], [{plan_keys}]
"""


class Queries:
    """The base of a class that has queries."""

    _queries: dict[str, Query] = {}  # noqa: RUF012

    def _forget(self) -> None:
        self._room = KEPT
        # By the index of the query: nested dicts, with a level for each key.
        self._answers: list[dict[Any, Any]] = [{} for _ in self._queries]
        self._plans: list[dict[Any, Any]] = [{} for _ in self._queries]
        for query, answers in zip(self._queries.values(), self._answers, strict=True):
            if query.shortcut:
                setattr(self, query.shortcut, answers)


class Query:
    """Stands in for a query until it is first used, since generating them all would slow the start."""

    def __init__(
        self,
        ask: Callable[..., Plan[Any]],
        other: str,
        numeric: bool,
        also_by: Callable[..., Hashable] | None,
    ) -> None:
        self.ask, self._other, self._numeric, self._also_by = ask, other, numeric, also_by
        self._name, self._kinds = ask.__name__, ask.__annotations__
        self.parameters = ask.__code__.co_varnames[1 : ask.__code__.co_argcount]
        self._insn = next((name for name in self.parameters if self._kinds[name] == "Instruction"), "")
        # The cheapest queries save a tenth by an attribute of their own. Past 30, attributes are slower.
        self.shortcut = f"_{self._name}" if self.parameters == (self._insn,) else ""

    def __set_name__(self, owner: type[Queries], name: str) -> None:
        owner._queries = owner._queries | {name: self}
        self._owner, self._index = owner, list(owner._queries).index(name)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        method = self._generate()
        setattr(self._owner, self._name, method)
        return method.__get__(instance, owner)

    def decision(self, plan: Plan[Any], arguments: dict[str, Any]) -> Decision:
        return plan.decide(arguments.get(self._insn), arguments.get(self._other))

    def _generate(self) -> Any:
        kinds, parameters = self._kinds, ", ".join(self.parameters)
        keyed = [name for name in self.parameters if name != self._other or kinds[name] == "Instruction"]
        plan_keys = [f"{name}._shape" if kinds[name] == "Instruction" else name for name in keyed]
        if self._also_by:
            plan_keys.append(f"also_by({parameters})")
        answer_keys = plan_keys.copy()
        if self._other and not self._numeric:
            answer_keys.append(f"{self._other}._key")
            plan_keys.append(f"{self._other}._kind")
        # To a dict, True, 1 and 1.0 are one key.
        exact = [
            f"{n}.__class__ is {kinds[n]}" for n in self.parameters if kinds[n] in ("int", "float", "bool")
        ]
        fields = {
            "name": self._name,
            "index": self._index,
            "answers": self.shortcut or f"_answers[{self._index}]",
            "parameters": parameters,
            "exact": " and ".join(exact) or "True",
            "answer_path": "][".join(answer_keys),
            "answer_keys": ", ".join(answer_keys),
            "last_key": answer_keys[-1],
            "plan_path": "][".join(plan_keys),
            "plan_keys": ", ".join(plan_keys),
            "insn": self._insn or "None",
            "other": self._other or "None",
        }
        names: dict[str, Any] = {"MISS": (LookupError, AttributeError, TypeError), "also_by": self._also_by}
        names |= {"learn": self._learn, "__name__": self.ask.__module__}
        exec(
            _METHOD.format(find_answer="" if self._numeric else _FIND_ANSWER.format(**fields), **fields),
            names,
        )
        self._keys, method = names["keys"], names[self._name]
        for attribute in ("__qualname__", "__doc__", "__defaults__"):
            setattr(method, attribute, getattr(self.ask, attribute))
        method.__annotations__ = kinds | {"return": kinds["return"].removeprefix("Plan[").removesuffix("]")}
        return method

    def _learn(self, target: Queries, *values: Any) -> Any:
        plan, arguments = self.ask(target, *values), dict(zip(self.parameters, values, strict=True))
        decision = self.decision(plan, arguments)
        exact, answer_keys, plan_keys = self._keys(*values)
        if not exact or (decision.numeric and not plan.reads):
            return decision.answer
        target._room -= 2
        if target._room < 0:
            target._forget()
        answers = None
        if plan.reads <= {OFFERED} and not self._numeric:
            answers = _keep(target._answers[self._index], answer_keys, decision.answer)
        offered = None if self._numeric else arguments.get(self._other)
        if (
            offered is None
            or isinstance(offered, Instruction)
            or kind_tells_shape(offered, values[0].source_type)
        ):
            _keep(target._plans[self._index], plan_keys, (plan.decide, answers))
        return decision.answer


def _keep(table: dict[Any, Any], keys: list[Hashable], value: object) -> dict[Any, Any]:
    """Put a value in nested dicts, and give the innermost."""
    for key in keys[:-1]:
        table = table.setdefault(key, {})
    table[keys[-1]] = value
    return table


def query(
    other: str = "", *, numeric: bool = False, also_by: Callable[..., Hashable] | None = None
) -> Callable[[Callable[Concatenate[S, P], Plan[T]]], Callable[Concatenate[S, P], T]]:
    """`other` names the argument that a plan gets besides the instruction. It is an offered operand,
    unless the query is `numeric`: then most answers turn on numbers, and only plans are kept.

    `also_by` makes one more key of the arguments, for a method that looks at more than their shapes.
    """
    return lambda ask: cast(Any, Query(ask, other, numeric, also_by))
