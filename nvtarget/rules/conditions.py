"""Rules, the conditions that they are made of, and the matchers in those."""

from __future__ import annotations

from math import inf
from typing import Any, NamedTuple

from ..errors import Location
from .facts import FACTS, OPERAND_FACTS, Fact, Numbers, Question, see

# What a condition needs besides the question: nothing, the number of `value`, or the instruction's numbers.
SHAPE, VALUE, INSTRUCTION = range(3)


class OneOf(NamedTuple):
    """Some of a domain's values. For a fact with several values: any of these or, if negated, none."""

    values: frozenset[Any]
    negated: bool = False


class Within(NamedTuple):
    """Inclusive ranges, in order and apart."""

    ranges: tuple[tuple[float, float], ...]

    def complement(self) -> Within:
        lows = [-inf, *[high + 1 for _, high in self.ranges]]
        highs = [*[low - 1 for low, _ in self.ranges], inf]
        return Within(tuple(r for r in zip(lows, highs, strict=True) if -inf != r[1] >= r[0] != inf))

    def __and__(self, other: Within) -> Within:
        shared = [(max(a[0], b[0]), min(a[1], b[1])) for a in self.ranges for b in other.ranges]
        return Within(tuple(sorted((low, high) for low, high in shared if low <= high)))


class AnyBits(NamedTuple):
    mask: int
    negated: bool = False


Matcher = OneOf | Within | AnyBits


class Test(NamedTuple):
    """One fact, of the question or of one of its operands, against a matcher."""

    operand: str
    name: str
    matcher: Matcher

    @property
    def fact(self) -> Fact:
        return (OPERAND_FACTS if self.operand else FACTS)[self.name]

    @property
    def needs(self) -> int:
        return SHAPE if not self.fact.number_of else VALUE if self.operand == "value" else INSTRUCTION

    def holds(self, question: Question, numbers: Numbers) -> bool:
        return self.matches(see(self.operand, question, numbers) if self.operand else question)

    def matches(self, subject: object) -> bool:
        """An absent operand or fact matches nothing, not even a negation."""
        fact, matcher = self.fact, self.matcher
        value = None if subject is None else fact.get(subject)
        if value is None:
            return False
        if isinstance(matcher, OneOf):
            return (
                matcher.values.isdisjoint(value) is matcher.negated
                if fact.several
                else value in matcher.values
            )
        if isinstance(matcher, AnyBits):
            return (not int(value) & matcher.mask) is matcher.negated
        return any(low <= value <= high for low, high in matcher.ranges)

    def meet(self, other: Condition) -> Test | None:
        """The test that holds where both do, if they are about the same fact and one matcher can say it."""
        if not isinstance(other, Test) or other[:2] != self[:2]:
            return None
        mine, theirs = self.matcher, other.matcher
        if isinstance(mine, Within) and isinstance(theirs, Within):
            return self._replace(matcher=mine & theirs)
        if isinstance(mine, OneOf) and isinstance(theirs, OneOf) and not self.fact.several:
            return self._replace(matcher=OneOf(mine.values & theirs.values))
        return None

    def __str__(self) -> str:
        matcher = self.matcher
        if isinstance(matcher, AnyBits):
            negated, words = matcher.negated, [f"any_bits {matcher.mask:#x}"]
        elif isinstance(matcher, Within):
            negated = len(matcher.complement().ranges) == len(matcher.ranges) - 1 > 0
            words = [_range_text(*r) for r in (matcher.complement() if negated else matcher).ranges]
        else:
            assert self.fact.domain
            labels = self.fact.domain.labels
            flip = not self.fact.several and len(labels) / 2 < len(matcher.values) < len(labels)
            negated = matcher.negated or flip
            words = [label for value, label in labels.items() if (value in matcher.values) != flip]
        subject = f"{self.operand}.{self.name}" if self.operand else self.name
        return f"{subject} {'not ' * negated}{words[0] if len(words) == 1 else '[' + ', '.join(words) + ']'}"


def _range_text(low: float, high: float) -> str:
    first, last = ("" if abs(n) == inf else f"{int(n):#x}" if abs(n) > 1024 else str(n) for n in (low, high))
    return first if low == high else f"{first}..{last}"


class AnySource(NamedTuple):
    """One source passes all of the tests."""

    tests: tuple[Test, ...]

    @property
    def needs(self) -> int:
        return max([test.needs for test in self.tests], default=SHAPE)

    def holds(self, question: Question, numbers: Numbers) -> bool:
        assert question.insn
        sources = [see(slot, question, numbers) for slot in range(len(question.insn.sources))]
        return any(all(test.matches(source) for test in self.tests) for source in sources)

    def __str__(self) -> str:
        return f"any_src ({describe(self.tests).replace('any_src.', '')})"


class Next(NamedTuple):
    """The second instruction of a pair meets the conditions."""

    conditions: tuple[Condition, ...]

    @property
    def needs(self) -> int:
        return SHAPE

    def holds(self, question: Question, numbers: Numbers) -> bool:
        assert question.next
        return all(condition.holds(question.next, Numbers()) for condition in self.conditions)

    def __str__(self) -> str:
        return f"next ({describe(self.conditions)})"


class AnyOf(NamedTuple):
    """All the conditions of some alternative hold or, if negated, of none."""

    alternatives: tuple[tuple[Condition, ...], ...]
    negated: bool

    @property
    def needs(self) -> int:
        return max([c.needs for alternative in self.alternatives for c in alternative], default=SHAPE)

    def holds(self, question: Question, numbers: Numbers) -> bool:
        return self.negated != any(all(c.holds(question, numbers) for c in a) for a in self.alternatives)

    def __str__(self) -> str:
        return f"{'not ' * self.negated}({' or '.join(map(describe, self.alternatives))})"


Condition = Test | AnySource | Next | AnyOf


def describe(conditions: tuple[Condition, ...]) -> str:
    return " and ".join(map(str, conditions)) or "always"


def tests_stage(condition: Condition) -> bool:
    if isinstance(condition, AnyOf):
        return any(tests_stage(inner) for alternative in condition.alternatives for inner in alternative)
    return condition[:2] == ("", "stage")


def implies(premises: tuple[Condition, ...], conclusions: tuple[Condition, ...]) -> bool:
    """Whether the conclusions plainly hold wherever the premises do."""
    return all(_follows(premises, conclusion) for conclusion in conclusions)


def _follows(premises: tuple[Condition, ...], conclusion: Condition) -> bool:
    if isinstance(conclusion, Test):
        return any(premise in (conclusion, conclusion.meet(premise)) for premise in premises)
    if isinstance(conclusion, AnyOf) and not conclusion.negated:
        return conclusion in premises or any(implies(premises, a) for a in conclusion.alternatives)
    return conclusion in premises


class Rule(NamedTuple):
    """On these chips, if all the conditions hold, this is the answer."""

    name: str
    why: str
    answer: Any
    conditions: tuple[Condition, ...]
    chips: frozenset[int]
    location: Location
