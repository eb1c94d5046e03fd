"""Every shipped rule decides some case that has a known answer."""

import test_check
import test_hazards
import test_schedule
from recorded import SAMPLE, differences, rows
from test_answers import SAMPLES

from nvtarget import chips, get_target
from nvtarget.rules.rulebook import Rulebook
from nvtarget.targets.lookup import shared_target


def test_every_rule_decides_a_case(monkeypatch):
    deciding, decide = set(), Rulebook.decide

    def recording(*arguments):
        decision = decide(*arguments)
        deciding.add(decision.rule.location)
        return decision

    monkeypatch.setattr(Rulebook, "decide", recording)
    shared_target.cache_clear()  # A warm target would not ask its rules.
    for name, overlays in SAMPLES.items():
        assert differences(rows(name, SAMPLE), overlays) == []
    for case in test_check.CASES:
        test_check.test_case(case)
    for case in test_check.REGISTER_COUNTS:
        test_check.test_register_counts(*case)
    for case in test_hazards.BOUNDARIES:
        test_hazards.test_boundary(*case)
    for case in test_hazards.CASES:
        test_hazards.test_case(*case)
    for case in test_hazards.RELEASES:
        test_hazards.test_release(*case)
    for case in test_schedule.MOVES:
        test_schedule.test_what_may_move(*case)

    shipped = {
        rule.location: rule.name
        for chip in chips()
        for overlays in ([], ["classic"], ["strict"])
        for rules in get_target(chip, overlays)._book.rules.values()
        for rule in rules
    }
    assert len(shipped) > 300
    assert [f"{place} {name}" for place, name in shipped.items() if place not in deciding] == []
