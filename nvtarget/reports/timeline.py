"""Timelines of schedules: a row for each instruction, with why it waited."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

from ..ir import Program
from ..ir.instruction import with_control
from ..scheduler.cycles import Issue, count_cycles, timeline
from ..targets.target import Target
from .layout import table

_LONGEST_BAR = 40


class Timeline(NamedTuple):
    title: str
    cycles: int
    issues: list[Issue]

    @classmethod
    def of(cls, title: str, program: Program, target: Target) -> Timeline:
        return cls(title, count_cycles(program, target), timeline(program, target))

    def why(self, issue: Issue) -> str:
        if issue.cause is None:
            return ""
        return f"{issue.reason} of #{issue.cause} {self.issues[issue.cause].instruction.op.value}"


def _bare(issue: Issue) -> str:
    return str(with_control(issue.instruction, None))


def timeline_text(line: Timeline) -> str:
    rows = [
        [
            n,
            issue.cycle,
            ("." * issue.stalled + "=" * issue.blocked)[-_LONGEST_BAR:] + "#",
            _bare(issue),
            line.why(issue),
        ]
        for n, issue in enumerate(line.issues)
    ]
    headers = ["#", "cycle", ". stall  = barrier", "instruction", "waited for"]
    return f"{line.title}: {line.cycles} cycles\n{table(headers, rows)}"


def timeline_data(line: Timeline) -> list[dict[str, Any]]:
    return [issue._asdict() | {"instruction": str(issue.instruction)} for issue in line.issues]


_ROW, _CHARACTER, _CHART, _MARGIN = 16, 6.7, 230, 16
_COLOURS = {"issue": "#1f2937", "stall": "#f2b134", "barrier": "#4f8fdb"}


def timeline_svg(pairs: Sequence[tuple[Timeline, Timeline]]) -> str:
    """Each pair side by side, on one scale. The picture refers to nothing outside itself."""
    lines = [line for pair in pairs for line in pair]
    names = _CHARACTER * (6 + max(len(_bare(issue)) for line in lines for issue in line.issues))
    reasons = _CHARACTER * (2 + max(len(line.why(issue)) for line in lines for issue in line.issues))
    panel = max(names + _CHART + reasons, *[_CHARACTER * (len(line.title) + 16) for line in lines])
    shapes, top = [], 2 * _MARGIN + _ROW
    for place, (name, colour) in enumerate(_COLOURS.items()):
        x = _MARGIN + 90 * place
        shapes += [_box(x, _MARGIN, 11, colour), _label(x + 16, _MARGIN, name)]
    for pair in pairs:
        scale = _CHART / max(line.cycles for line in pair)
        for side, line in enumerate(pair):
            shapes += _panel(line, _MARGIN + side * (panel + _MARGIN), top, names, scale)
        top += _ROW * (3 + max(len(line.issues) for line in pair))
    width = round(2 * panel + 3 * _MARGIN)
    size = f'width="{width}" height="{top}" viewBox="0 0 {width} {top}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="11">'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>", ""])


def _panel(line: Timeline, left: float, top: float, names: float, scale: float) -> list[str]:
    origin, bottom = left + names, top + _ROW * (len(line.issues) + 1.5)
    end, ceiling = origin + scale * line.cycles, top + _ROW
    shapes = [
        _label(left, top, f"{line.title}: {line.cycles} cycles", 'font-weight="bold"'),
        f'<path d="M{origin:.1f} {ceiling}V{bottom}H{end:.1f}V{ceiling}" fill="#f5f6f8" stroke="#d1d5db"/>',
    ]
    for number, issue in enumerate(line.issues):
        y = top + _ROW * (number + 1.5)
        shapes.append(_label(left, y, f"#{number}", 'fill="#6b7280"'))
        shapes.append(_label(left + 5 * _CHARACTER, y, _bare(issue)))
        cycle = issue.cycle - issue.blocked - issue.stalled
        for name, cycles in (("stall", issue.stalled), ("barrier", issue.blocked), ("issue", 1)):
            if cycles:
                shapes.append(_box(origin + scale * cycle, y, max(scale * cycles, 1), _COLOURS[name]))
            cycle += cycles
        if why := line.why(issue):
            shapes.append(_label(end + _CHARACTER, y, why, 'fill="#6b7280"'))
    return shapes


def _box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.0f}" width="{width:.1f}" height="11" fill="{colour}"/>'


def _label(x: float, y: float, text: str, style: str = "") -> str:
    shown = escape("".join(character if character.isprintable() else "?" for character in text))
    return f'<text x="{x:.1f}" y="{y + 10:.0f}" {style}>{shown}</text>'
