"""Findings and errors as compilers print them."""

from __future__ import annotations

import re
from typing import Any

from ..errors import Location, NvtargetError
from ..findings import Finding, Hazard

_SHOWN = 160


def excerpt(location: Location | None) -> list[str]:
    """The line, with a marker under the word at the location."""
    if not location or not location.text:
        return []
    skipped = max(0, location.column - _SHOWN // 2) if len(location.text) > _SHOWN else 0
    text, start = location.text[skipped : skipped + _SHOWN], location.column - 1 - skipped
    word = re.match(r"(?:(?:not|sat|neg|abs) (?=[^usfb ]|[sb]\[|sat |sv))*\S*", text[start:])
    indent = re.sub(r"[^\t]", " ", text[:start].ljust(start))
    gutter = f"{location.line:5} | "
    return [gutter + text, "| ".rjust(len(gutter)) + indent + "^".ljust(len(word[0]) if word else 1, "~")]


def finding_text(finding: Finding) -> str:
    # A binary has no line to quote.
    quote = excerpt(finding.location) or [f"      | {finding.instruction}"]
    repeated = finding.why.rstrip(".").lower() in finding.message.lower()
    return "\n".join([str(finding), *quote] if repeated else [str(finding), *quote, f"      = {finding.why}"])


def error_text(error: NvtargetError) -> str:
    faults: list[NvtargetError] = getattr(error, "faults", [error])
    lines = [
        [f"{fault.location or 'nvtarget'}: error: {fault.message}", *excerpt(fault.location)]
        for fault in faults
    ]
    return "\n".join(line for fault in lines for line in fault)


def location_data(location: Location | None) -> dict[str, Any]:
    return {key: getattr(location, key, None) for key in ("file", "line", "column")}


def finding_data(finding: Finding) -> dict[str, Any]:
    data = {key: getattr(finding, key) for key in ("severity", "kind", "rule", "message", "why")}
    data |= location_data(finding.location) | {"instruction": str(finding.instruction)}
    rule = location_data(finding.rule_location)
    data |= {"index": finding.index, "rule_file": rule["file"], "rule_line": rule["line"]}
    if isinstance(finding, Hazard):
        data["producer"] = location_data(finding.producer.location) | {"instruction": str(finding.producer)}
        data |= {"register": finding.register, "found": finding.found, "needed": finding.needed}
        data |= {
            "name": finding.name,
            "mend": [{"index": n, "control": str(code)} for n, code in finding.mend],
        }
    return data
