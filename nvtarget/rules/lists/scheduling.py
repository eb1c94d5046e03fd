"""The lists of tables/scheduling.yaml, which only families with control codes have."""

from __future__ import annotations

from ..facts import YES_NO, given
from .kinds import INSN, MAX_CYCLES, cycles, number, one_of, rule_list, yes_no

FACTS = {"barrier": given("barrier", YES_NO), "latency": given("latency"), "builtin": given("builtin")}

_ordering = one_of("ordering", {word: word for word in ("fence", "effect", "volatile", "read", "free")})

LISTS = {
    "variable_latency": rule_list(yes_no, f"{INSN} barrier"),
    "result_delay": rule_list(number(0, MAX_CYCLES, latency="latency"), f"{INSN} file latency"),
    "early_read": rule_list(cycles, f"{INSN} file"),
    "late_write": rule_list(cycles, "file"),
    "least_stall": rule_list(number(1, 15), INSN),
    "reads_other_lanes": rule_list(yes_no, INSN),
    "outlives_exit": rule_list(yes_no, INSN),
    "callee_waits": rule_list(yes_no, "builtin"),
    "may_follow_stall_0": rule_list(yes_no, INSN),
    "ordering": rule_list(_ordering, INSN),
    "barrier_delay": rule_list(number(1, 15)),
    "long_stall": rule_list(number(0, 16)),
    "long_stall_without_yield": rule_list(number(0, 15)),
    "read_release": rule_list(cycles, INSN),
    "write_release": rule_list(cycles, INSN),
}
