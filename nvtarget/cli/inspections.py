"""The commands that read code and report on it."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter

from ..errors import NvtargetError
from ..findings import Finding
from ..reports import Report
from ..reports.findings import finding_data, finding_text
from ..reports.layout import counted
from ..reports.usage import usage_report
from ..scheduler.hazards import find_hazards
from ..verifier.check import check
from .inputs import Inputs, Reports
from .lookups import chosen_target
from .output import ANSWERED, BAD_INPUT, ILLEGAL, say


def run_check(arguments: Namespace) -> int:
    target = chosen_target(arguments.chip, arguments.overlay)
    inputs = Inputs(arguments, finished=True, or_all=True)
    reports, counts = Reports(inputs, "findings", arguments.json), Counter[str]()
    for program in inputs:
        findings: list[Finding] = check(program, target, arguments.threads)
        if any(insn.control for insn in program.instructions):
            try:
                findings += find_hazards(program, target)
            except NvtargetError as error:
                inputs.fail(error)
        for finding in sorted(findings, key=lambda finding: finding.location.line if finding.location else 0):
            counts[finding.severity] += 1
            reports.add(Report(finding_text(finding), finding_data(finding)))
    reports.finish(errors=counts["error"], warnings=counts["warning"], programs=inputs.taken)
    if not arguments.json and inputs.taken:
        totals = f"{counted(counts['error'], 'error')} and {counted(counts['warning'], 'warning')}"
        say("; ".join([f"{totals} in {counted(inputs.taken, 'program')}", *inputs.remarks()]))
    return BAD_INPUT if inputs.failures else ILLEGAL if counts["error"] else ANSWERED


def run_info(arguments: Namespace) -> int:
    target = chosen_target(arguments.chip, arguments.overlay)
    inputs = Inputs(arguments, finished=True, or_all=True)
    reports = Reports(inputs, "programs", arguments.json, gap="\n")
    for program in inputs:
        reports.add(usage_report(program, target, arguments.threads or 32))
    reports.finish()
    if not arguments.json and inputs.taken and inputs.remarks():
        say("\n" + "; ".join(inputs.remarks()))
    return BAD_INPUT if inputs.failures else ANSWERED
