"""The lists of tables/allocation.yaml."""

from __future__ import annotations

from ..facts import Fact
from .kinds import RuleList

FACTS: dict[str, Fact] = {}
LISTS: dict[str, RuleList] = {}
