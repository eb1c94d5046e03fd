"""The lists of tables/lowering.yaml."""

from ...vocabulary import DataFile
from ..facts import FILES
from .kinds import number, one_of, rule_list

_HOMES = (DataFile.SHADER_INPUT, DataFile.MEMORY_SHARED, DataFile.GPR)

LISTS = {
    "system_value_file": rule_list(
        one_of("file", {FILES.labels[f]: f for f in _HOMES} | {"none": None}), "sysval"
    ),
    "thread_id_bits": rule_list(number(1, 32), "index"),
}
