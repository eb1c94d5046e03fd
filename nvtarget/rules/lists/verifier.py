"""The lists of tables/verifier.yaml."""

from __future__ import annotations

from ..facts import YES_NO
from .kinds import HERE, INSN, number, one_of, rule_list, yes_no

# Any true answer allows, so that a plan of the verifier can stand in a query.
WARN = "warn"
# Each has a list, and is the kind of the findings that come from it.
KINDS = ["op", "type", "signature", "file", "width", "field", "modifier", "immediate"]
KINDS += ["space", "index", "offset", "guard", "flag", "short-form", "stage", "texture"]


def list_name(kind: str) -> str:
    return "verify_" + kind.replace("-", "_")


_verdict = one_of("answer", YES_NO.names | {"allow": True, "refuse": False, WARN: WARN})

LISTS = {
    "legal_op": rule_list(yes_no, INSN),
    "legal_modifier": rule_list(yes_no, f"{INSN} {HERE}"),
    "legal_source": rule_list(yes_no, f"{INSN} {HERE}"),
    "legal_result": rule_list(yes_no, f"{INSN} file"),
    "legal_guard": rule_list(yes_no, INSN),
    "enough_sources": rule_list(yes_no, INSN),
    **{list_name(kind): rule_list(_verdict, f"{INSN} {HERE} stage finished") for kind in KINDS},
    "needs_texbar": rule_list(yes_no, INSN),
    "only_declared_registers": rule_list(yes_no),
    "block_threads": rule_list(number(1, 1 << 32)),
    "block_registers": rule_list(number(1, 1 << 32)),
    "warp_register_unit": rule_list(number(1, 1 << 32, none=None)),
}
