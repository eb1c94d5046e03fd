"""Rewrite tests/sample from the full reference data: a seeded draw from the rows that each rule decides."""

import json
import random
from collections import defaultdict

from recorded import SAMPLE, arguments, rows

from nvtarget import get_target

EACH_RULE = 20


def draw(names, overlays=()):
    by_rule, rng = defaultdict(list), random.Random(0)
    for row in [row for name in names for row in rows(name)]:
        verdict = get_target(row["chip"], overlays).explain(row["query"], *arguments(row))
        if (
            not overlays
            or verdict.answer != get_target(row["chip"]).explain(row["query"], *arguments(row)).answer
        ):
            by_rule[verdict.rule, verdict.line, row["query"]].append(row)
        elif "overlays" in verdict.file:
            by_rule[verdict.rule, verdict.line, "unchanged"].append(row)
    return [row for found in by_rule.values() for row in rng.sample(found, min(EACH_RULE, len(found)))]


if __name__ == "__main__":
    samples = {
        "mesa": draw(["answers-static", "answers-generated"]),
        "classic": draw(["answers-classic"], ["classic"]),
        "past-bugs": rows("past-bugs"),
    }
    for name, drawn in samples.items():
        (SAMPLE / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in drawn))
