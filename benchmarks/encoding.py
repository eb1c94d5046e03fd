"""What `encode` costs an instruction, its check included, in empty method calls.

python benchmarks/encoding.py
"""

from run import in_calls, report
from workload import rows

from nvtarget import Stage, get_target, parse_program
from nvtarget.sass.encoding import encode


def main():
    recorded = [row for row in rows("emit-programs") if "suspect" not in row]
    programs = [(parse_program(row["ir"], Stage(row["stage"])), get_target(row["chip"])) for row in recorded]
    encode(*programs.pop())  # This loads the tables.
    count = sum(len(program.instructions) for program, _ in programs)
    warm, first = in_calls(lambda pair: encode(*pair), programs, count)
    report("encode", warm, 400, f"{first:.0f} at first, on {count} instructions")


if __name__ == "__main__":
    main()
