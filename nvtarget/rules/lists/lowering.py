"""The lists of tables/lowering.yaml."""

from ...vocabulary import DataFile
from ..facts import FILES
from .kinds import INSN, number, one_of, rule_list, yes_no

_HOMES = (DataFile.SHADER_INPUT, DataFile.MEMORY_SHARED, DataFile.GPR)

LISTS = {
    "system_value_file": rule_list(
        one_of("file", {FILES.labels[f]: f for f in _HOMES} | {"none": None}), "sysval"
    ),
    "is_flat": rule_list(yes_no, "sysval"),
    "needs_afetch": rule_list(yes_no, INSN),
    "has_output_handle": rule_list(yes_no, "stage"),
    "needs_vertex_base": rule_list(yes_no),
    "thread_id_bits": rule_list(number(1, 32), "index"),
}
