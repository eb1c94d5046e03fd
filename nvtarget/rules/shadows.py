"""Finding the earlier rules that always decide before a later one.

Trying every pair is quadratic in the length of a list. So the rules are indexed by what they test, with
sets of them as the bits of an integer, and only the few that the index leaves are tried.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import reduce
from itertools import accumulate
from operator import and_, xor

from .conditions import AnyOf, Condition, OneOf, Test, Within, implies
from .plans import Rule


class _Subject:
    """The entries that have a condition on one subject, by what that condition lets through."""

    def __init__(self) -> None:
        self.entries = 0
        self._by_value: defaultdict[Hashable, int] = defaultdict(int)
        # The entries whose ranges begin or end at each number.
        self._edges: defaultdict[float, int] = defaultdict(int)
        self._numbers: list[float] = []
        self._within: list[int] = []

    def add(self, condition: Condition, entry: int) -> None:
        self.entries |= entry
        for low, high in _ranges(condition):
            self._edges[low] ^= entry
            self._edges[high + 1] ^= entry
        for value in _values(condition):
            self._by_value[value] |= entry

    def passing(self, condition: Condition) -> int:
        """The entries that may let through all that this condition does."""
        if len(self._numbers) < len(self._edges):
            self._numbers = sorted(self._edges)
            self._within = [0, *accumulate([self._edges[number] for number in self._numbers], xor)]
        ends = [min(end, 1e300) for bounds in _ranges(condition) for end in bounds if self._within]
        sets = [self._within[bisect_right(self._numbers, end)] for end in ends]
        return reduce(and_, sets + [self._by_value[value] for value in _values(condition)], self.entries)


def _subject(condition: Condition) -> Hashable:
    if isinstance(condition, Test):
        return condition.operand, condition.name, type(condition.matcher).__name__
    return type(condition).__name__


def _ranges(condition: Condition) -> tuple[tuple[float, float], ...]:
    return (
        condition.matcher.ranges
        if isinstance(condition, Test) and isinstance(condition.matcher, Within)
        else ()
    )


def _values(condition: Condition) -> frozenset[Hashable]:
    """What a condition lets through. One that follows only from itself stands for itself."""
    if isinstance(condition, Test) and isinstance(condition.matcher, Within):
        return frozenset()
    if isinstance(condition, Test) and isinstance(condition.matcher, OneOf) and not condition.fact.several:
        return condition.matcher.values
    return frozenset([condition])


def _ways(conditions: tuple[Condition, ...]) -> list[tuple[Condition, ...]]:
    """A choice follows from itself or from any alternative. A rule's first is indexed in each way."""
    choices = [c for c in conditions if isinstance(c, AnyOf) and not c.negated]
    if not choices:
        return [conditions]
    rest = tuple(c for c in conditions if c not in choices)
    alternatives = [way for alternative in choices[0].alternatives for way in _ways(alternative)]
    return [(*rest, choices[0]), *[rest + way for way in alternatives]]


class Shadows:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._subjects: defaultdict[Hashable, _Subject] = defaultdict(_Subject)
        self._owners: list[int] = []
        self._first_entries: list[int] = []
        for position, rule in enumerate(rules):
            self._first_entries.append(len(self._owners))
            for way in _ways(rule.conditions) if rule.chips else ():
                # One condition on each subject is enough to narrow the search.
                for subject, condition in {_subject(c): c for c in way}.items():
                    self._subjects[subject].add(condition, 1 << len(self._owners))
                self._owners.append(position)

    def over(self, position: int) -> Iterator[Rule]:
        """In order, the earlier rules that hold wherever the one at this position does."""
        conditions = self._rules[position].conditions
        passing: defaultdict[Hashable, int] = defaultdict(int)
        for condition in conditions:
            if subject := self._subjects.get(_subject(condition)):
                passing[_subject(condition)] |= subject.passing(condition)
        candidates = (1 << self._first_entries[position]) - 1
        for key, subject in self._subjects.items():
            candidates &= ~subject.entries | passing[key]
        while candidates:
            owner = self._owners[(candidates & -candidates).bit_length() - 1]
            if implies(conditions, self._rules[owner].conditions):
                yield self._rules[owner]
            candidates &= -1 << self._first_entries[owner + 1]
