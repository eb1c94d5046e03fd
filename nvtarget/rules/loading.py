"""Finding table files, and loading a chip's tables with some overlays."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path
from threading import Lock

from ..errors import Location, NvtargetError, nearest, quoted
from ..tablefile import MAX_DEPTH, TABLES, Reader, TableError, TableFile
from .chips import Catalog, Chip
from .layers import Edit, Layer, LayerReader
from .lists import LISTS
from .stack import NO_ANCHOR, Stack

Overlays = Iterable[str | os.PathLike[str]]

_MOST_HINTS = 20  # Each compares a name with every other.


def overlay_files(overlays: Overlays) -> tuple[TableFile, ...]:
    """The files that some overlays come to, in the order in which they apply. They are read afresh."""
    if isinstance(overlays, str | os.PathLike):
        overlays = [overlays]
    if not isinstance(overlays, Iterable):
        raise NvtargetError(f"overlays must be a sequence of names and paths, not {quoted(overlays)}")
    reader = Reader([])
    files = [file for name in overlays for file in _lineage(_overlay_path(name, Path()), reader)]
    if reader.faults:
        raise TableError([*reader.faults, *Tables(tuple(dict.fromkeys(files))).faults])
    return tuple(reversed(dict.fromkeys(reversed(files))))  # One that is named twice applies once, last.


def _overlay_path(name: object, folder: Path) -> Path:
    if not isinstance(name, str | os.PathLike):
        raise NvtargetError(f"an overlay is a name or a path, not {quoted(name)}")
    shipped = {path.stem: path for path in sorted((TABLES / "overlays").glob("*.yaml"))}
    if name in shipped:
        return shipped[str(name)]
    if isinstance(name, str) and name.isidentifier() and not os.path.lexists(folder / name):
        hint = nearest(name, shipped) or f" ({' and '.join(shipped)} are shipped)"
        raise NvtargetError(f"{quoted(name)} is neither a shipped overlay nor a file{hint}")
    return folder / name


def _lineage(path: Path, reader: Reader) -> list[TableFile]:
    """A file, after all that it extends, each of them once. Only the faults of `extends` are noted here."""
    files: dict[str, TableFile] = {}

    def visit(path: Path, heirs: tuple[str, ...]) -> None:
        file = TableFile.read(path)
        real_path = os.path.realpath(path)
        if real_path in heirs:
            cycle = " extends ".join(Path(heir).name for heir in (*heirs, real_path))
            raise NvtargetError(f"an inheritance cycle: {cycle}")
        if real_path in files:
            return
        if len(heirs) == MAX_DEPTH:
            raise NvtargetError(f"inheritance is limited to {MAX_DEPTH} levels")
        for node in reader.items(Reader([]).document(file).get("extends")):
            try:
                if name := reader.text(node):
                    shipped = path.parent == TABLES
                    parent = TABLES / f"{name}.yaml" if shipped else _overlay_path(name, path.parent)
                    visit(parent, (*heirs, real_path))
            except TableError:
                raise
            except NvtargetError as error:
                reader.complain(node, f"in `extends`: {error}")
        files[real_path] = file

    visit(path, ())
    return list(files.values())


class Tables:
    """The shipped tables under some overlays. What they leave alone is read on first use."""

    def __init__(self, overlays: tuple[TableFile, ...]) -> None:
        self.faults: list[NvtargetError] = []
        reader = Reader(self.faults)
        entries = reader.document(TableFile.read(TABLES / "chips.yaml"), ["format", "families", "chips"])
        self.catalog = Catalog(reader, entries.get("families"))
        self.catalog.add(entries.get("chips"), modelled_only=False)
        for file in overlays:
            self.catalog.add(reader.document(file).get("add_chips"), modelled_only=True)
        self._reader = LayerReader(self.faults, self.catalog.ids_by_name())
        self._layers: dict[TableFile, Layer] = {}
        self._topics: dict[str, Layer] = {}
        self._stacks: dict[str, Stack] = {}
        self._lock = Lock()
        # The chips that each overlay changes.
        self.changed: dict[TableFile, frozenset[int]] = {}
        if overlays:
            # Every family, so that an overlay's faults show whichever chip is asked for.
            self._build({self.catalog.family(chip).table: None for chip in self.catalog.modelled}, overlays)

    def stack(self, chip: Chip, topic: str = "") -> Stack:
        table = self.catalog.family(chip).table
        with self._lock:
            if table not in self._stacks:
                self._build([table], ())
            if topic not in self._stacks[table].topics:
                self._add_topic(topic, [self._stacks[table]])
        if self.faults:
            raise TableError(self.faults)
        return self._stacks[table]

    def _build(self, tables: Iterable[str], overlays: tuple[TableFile, ...]) -> None:
        stacks = {table: self._family(table) for table in tables}
        self._shipped_names = self._reader.scoped()
        layers = list(map(self._reader.layer, overlays))
        for topic in sorted({LISTS[edit.list].topic for layer in layers for edit in layer.edits} - {""}):
            self._add_topic(topic, stacks.values())
        for file, layer in zip(overlays, layers, strict=True):
            self.changed[file] = self._apply(layer, stacks.values())
        for stack in stacks.values():
            stack.check()
        self._stacks |= stacks

    def _add_topic(self, topic: str, stacks: Collection[Stack]) -> None:
        if topic not in self._topics:
            self._topics[topic] = self._shipped_names.scoped().layer(TableFile.read(TABLES / f"{topic}.yaml"))
        for stack in stacks:
            stack.apply(self._topics[topic], stack.chips)
            stack.topics.add(topic)

    def _family(self, table: str) -> Stack:
        path = TABLES / f"{table}.yaml"
        chips = frozenset(c.id for c in self.catalog.modelled if self.catalog.family(c).table == table)
        stack = Stack(Location(str(path), 1), chips, self.faults)
        for file in _lineage(path, self._reader):
            if file not in self._layers:
                self._layers[file] = self._reader.layer(file)
            self._apply(self._layers[file], [stack], self._layers[file].chips)
        return stack

    def _apply(
        self, layer: Layer, stacks: Collection[Stack], chips: frozenset[int] = frozenset()
    ) -> frozenset[int]:
        """Apply a layer, and give the chips that it changes. An edit must take effect on some family."""
        outcomes = {stack: stack.apply(layer, chips or stack.chips) for stack in stacks}
        changed = set[int]().union(*{cell.chips for cell in layer.cells})
        for edit in layer.edits:
            concerned = {stack: one[edit.location] for stack, one in outcomes.items() if edit.location in one}
            changed.update(*[stack.chips & edit.chips for stack, miss in concerned.items() if not miss])
            misses = [miss for miss in concerned.values() if miss]
            if misses and len(misses) == len(concerned):
                miss = max(misses)
                hint = self._anchor_hint(edit, stacks) if miss.progress == NO_ANCHOR else ""
                self.faults.append(NvtargetError(miss.message + hint, edit.location))
        return frozenset(changed)

    def _anchor_hint(self, edit: Edit, stacks: Collection[Stack]) -> str:
        ids = {id for stack in stacks if stack.has_rule(edit.list, edit.anchor) for id in stack.chips}
        if families := dict.fromkeys(chip.family for chip in self.catalog.modelled if chip.id in ids):
            return f" on the chips of this edit, only on {', '.join(families)}"
        if len(self.faults) > _MOST_HINTS:
            return ""
        lists = [stack.rules.get(edit.list, []) for stack in stacks if stack.chips & edit.chips]
        return nearest(edit.anchor, {rule.name for rules in lists for rule in rules})


@lru_cache(16)
def load(overlays: tuple[TableFile, ...]) -> Tables:
    tables = Tables(overlays)
    if tables.faults:
        raise TableError(tables.faults)
    return tables


def applies(overlay: str, chip: Chip, overlays: Overlays) -> bool:
    """False if one of some overlays, with what it extends, has changes but none for this chip."""
    changed = load(overlay_files(overlays)).changed
    ids = [changed[file] for file in overlay_files(overlay) if changed[file]]
    return not ids or any(chip.id in some for some in ids)
