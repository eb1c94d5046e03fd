"""Applying layers, one over the other, and finding what is wrong with the result."""

from __future__ import annotations

from collections import defaultdict

from ..errors import Location, NvtargetError, nearest, quoted
from ..vocabulary import Op
from .conditions import OneOf, Test, implies
from .layers import UNREADABLE, Edit, Layer
from .lists import LISTS
from .matrix import REQUIRED_COLUMNS, SLOT_COLUMNS, Cell
from .plans import Rule


class Stack:
    """The cells and rules of the chips that share a family's table."""

    def __init__(self, table: Location, chips: frozenset[int], faults: list[NvtargetError]) -> None:
        self.chips = chips
        self.cells: defaultdict[Op, list[Cell]] = defaultdict(list)
        self.rules: dict[str, list[Rule]] = {}
        # The topics whose tables have been applied, whether or not they concern these chips.
        self.topics = {""}
        self._table = table
        self._faults = faults
        self._last_change: dict[str, Location] = {}

    def apply(self, layer: Layer, chips: frozenset[int]) -> dict[Location, str]:
        """Apply a layer for some chips. Each edit that concerns them gets "", or why it came to nothing."""
        for cell in layer.cells:
            for op in cell.ops:
                self.cells[op].append(cell)
        edits = [edit for edit in layer.edits if edit.chips & chips]
        outcomes = {edit.location: self._edit(edit) for edit in edits}
        for edit in edits:
            if edit.rule and not outcomes[edit.location]:
                outcomes[edit.location] = self._why_dead(edit.rule, self.rules[edit.list], chips)
        return outcomes

    def _edit(self, edit: Edit) -> str:
        if edit.list not in self.rules and edit.action != "clear":
            return f"these chips have no list `{edit.list}` to edit"
        rules = self.rules.setdefault(edit.list, [])
        anchors = [index for index, rule in enumerate(rules) if rule.name == edit.anchor]
        if edit.action in ("before", "after", "replace", "drop") and not anchors:
            hint = nearest(edit.anchor, [rule.name for rule in rules])
            return f"there is no rule {quoted(edit.anchor)} in `{edit.list}`{hint}"
        if edit.action in ("clear", "replace", "drop"):
            self._last_change[edit.list] = edit.location
            # A rule that is taken away keeps its place, so that later layers can still refer to it.
            for index in anchors or range(len(rules)):
                rules[index] = rules[index]._replace(chips=rules[index].chips - edit.chips)
        if edit.rule:
            for twin in rules:
                if twin.name == edit.rule.name != "" and twin.chips & edit.chips:
                    message = f"duplicate rule {quoted(twin.name)}: the other is at {twin.location}"
                    self._faults.append(NvtargetError(message, edit.rule.location))
            # After a replacement a name has several places; the one that still applies is meant.
            anchors = [index for index in anchors if rules[index].chips & edit.chips] or anchors
            if edit.action in ("first", "last"):
                rules.insert(0 if edit.action == "first" else len(rules), edit.rule)
            else:
                rules.insert(anchors[-1] + 1 if edit.action == "after" else anchors[0], edit.rule)
        return ""

    def _why_dead(self, rule: Rule, rules: list[Rule], chips: frozenset[int]) -> str:
        if rule.conditions is UNREADABLE:
            return ""
        sets = {c.name: c.matcher for c in rule.conditions if isinstance(c, Test) and not c.operand}
        ops, classes = sets.get("op"), sets.get("class")
        if isinstance(ops, OneOf) and isinstance(classes, OneOf):
            cells = [cell for op in ops.values for cell in self.cells[op] if cell.column == "class"]
            if not any(cell.value in classes.values for cell in cells):
                return f"the rule {rule.name} can never apply: none of its ops is of its class"
        left = rule.chips & chips
        for earlier in rules:
            if earlier.location is rule.location:
                break
            if earlier.chips & left and implies(rule.conditions, earlier.conditions):
                left -= earlier.chips
                if not left:
                    return f"the rule {rule.name} can never apply: {earlier.name} always decides before it"
        return ""

    def check(self) -> None:
        """What must hold once every layer is in place."""
        topics = {"", *[LISTS[name].topic for name in self.rules]}
        if missing := [name for name in LISTS if LISTS[name].topic in topics and name not in self.rules]:
            self._faults.append(NvtargetError(f"these lists are missing: {', '.join(missing)}", self._table))
        for name, rules in self.rules.items():
            catch_alls = [rule.chips for rule in rules if rule.conditions in ((), UNREADABLE)]
            if self.chips.difference(*catch_alls):
                message = f"`{name}` has no catch-all: its last rule must have no conditions"
                self._faults.append(NvtargetError(message, self._last_change[name]))
        for op in Op:
            self._check_row(op)

    def _check_row(self, op: Op) -> None:
        cells = [cell for cell in self.cells[op] if cell.chips & self.chips]
        for column in REQUIRED_COLUMNS:
            if self.chips.difference(*[cell.chips for cell in cells if cell.column == column]):
                self._faults.append(NvtargetError(f"{op.name} has no `{column}`", self._table))
        count = max([cell.value for cell in cells if cell.column == "sources"], default=0)
        for cell in cells:
            if cell.column in SLOT_COLUMNS and cell.value and cell.value[-1] >= count:
                message = f"{op.name} has no source {cell.value[-1]}: it has {count}, numbered from 0"
                self._faults.append(NvtargetError(message, cell.location))
