"""Finding table files, and loading a chip's tables with some overlays."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from threading import Lock

from ..errors import Location, NvtargetError, nearest, quoted
from ..tablefile import MAX_DEPTH, TABLES, Reader, TableError, TableFile
from .chips import Catalog, Chip
from .layers import Layer, LayerReader
from .lists import LISTS
from .stack import Stack

Overlays = Iterable[str | os.PathLike[str]]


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


def _lineage(path: Path, reader: Reader, heirs: tuple[str, ...] = ()) -> list[TableFile]:
    """A file, after all that it extends. Only the faults of `extends` are noted here."""
    file = TableFile.read(path)
    heirs += (os.path.realpath(path),)
    files: list[TableFile] = []
    for node in reader.items(Reader([]).document(file).get("extends")):
        try:
            name = reader.text(node)
            parent = TABLES / f"{name}.yaml" if path.parent == TABLES else _overlay_path(name, path.parent)
            if os.path.realpath(parent) in heirs:
                cycle = " extends ".join(Path(heir).name for heir in (*heirs, str(parent)))
                raise NvtargetError(f"an inheritance cycle: {cycle}")
            if len(heirs) == MAX_DEPTH:
                raise NvtargetError(f"inheritance is limited to {MAX_DEPTH} levels")
            if name and str(parent.absolute()) not in [known.path for known in files]:
                files += _lineage(parent, reader, heirs)
        except TableError:
            raise
        except NvtargetError as error:
            reader.complain(node, f"in `extends`: {error}")
    return list(dict.fromkeys([*files, file]))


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
        if overlays:
            # Every family, so that an overlay's faults show whichever chip is asked for.
            self._build({self.catalog.family(chip).table: None for chip in self.catalog.modelled}, overlays)

    def stack(self, chip: Chip, topic: str = "") -> Stack:
        table = self.catalog.family(chip).table
        with self._lock:
            if table not in self._stacks:
                self._build([table], ())
            if topic not in self._stacks[table].topics:
                self._add_topic(topic, self._stacks[table])
        if self.faults:
            raise TableError(self.faults)
        return self._stacks[table]

    def _build(self, tables: Iterable[str], overlays: tuple[TableFile, ...]) -> None:
        stacks = {table: self._family(table) for table in tables}
        self._shipped_names = self._reader.scoped()
        layers = list(map(self._reader.layer, overlays))
        for topic in sorted({LISTS[edit.list].topic for layer in layers for edit in layer.edits} - {""}):
            outcomes = [self._add_topic(topic, stack) for stack in stacks.values()]
            self._judge(self._topics[topic], outcomes)
        for layer in layers:
            self._judge(layer, [stack.apply(layer, stack.chips) for stack in stacks.values()])
        for stack in stacks.values():
            stack.check()
        self._stacks |= stacks

    def _add_topic(self, topic: str, stack: Stack) -> dict[Location, str]:
        if topic not in self._topics:
            self._topics[topic] = self._shipped_names.scoped().layer(TableFile.read(TABLES / f"{topic}.yaml"))
        stack.topics.add(topic)
        return stack.apply(self._topics[topic], stack.chips)

    def _family(self, table: str) -> Stack:
        path = TABLES / f"{table}.yaml"
        chips = frozenset(c.id for c in self.catalog.modelled if self.catalog.family(c).table == table)
        stack = Stack(Location(str(path), 1), chips, self.faults)
        for file in _lineage(path, self._reader):
            if file not in self._layers:
                self._layers[file] = self._reader.layer(file)
            layer = self._layers[file]
            self._judge(layer, [stack.apply(layer, layer.chips)])
        return stack

    def _judge(self, layer: Layer, families: list[dict[Location, str]]) -> None:
        """An edit must take effect on some family."""
        for edit in layer.edits:
            outcomes = [family[edit.location] for family in families if edit.location in family]
            if outcomes and all(outcomes):
                self.faults.append(NvtargetError(max(outcomes, key=len), edit.location))


@lru_cache(16)
def load(overlays: tuple[TableFile, ...]) -> Tables:
    tables = Tables(overlays)
    if tables.faults:
        raise TableError(tables.faults)
    return tables
