"""The public interface of the nvtarget that is imported. Run on a release, this writes interface.json."""

import contextlib
import enum
import inspect
import io
import json
import re
from pathlib import Path

import nvtarget
from nvtarget.cli import main

HERE = Path(__file__).parent
COMMANDS = [
    "query --chip 0xa3 OP_TXG --type f32 --overlay strict",
    "query sqrt",
    "explain --chip gm204 --stage vertex --threads 64 mad\tf32\t$r0\t$r1\t0.1\t$r2",
    "explain --chip g80 mad\tf32\t$r0\ta[0x0]\t$r1\t$r2",
    "chips",
    "table --chip gm107 --format github",
    "diff gk104 gm107",
    "diff g80 --overlay classic",
    "check --chip gm204 illegal.ir",
    "check --chip gm204 hazard.ir",
    "info --chip gm204 blend.ir naive.ir --threads 64",
    "schedule --chip gm204 blend.ir --timeline",
    "schedule --chip gm204 blend.ir --keep-order --safe -o -",
    "fold --chip g80 naive.ir",
    "legalize --chip g80 naive.ir --stage vertex",
    "control --:2:1:Y:2",
    "control 0x102 0x102 0x102",
]


def parameters(function):
    """As inspect prints them, without annotations: ["program", "threads=None", "*", "safe=False"]."""
    signature = inspect.signature(function)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    by_keyword = [str(parameter) for parameter in bare if parameter.kind is parameter.KEYWORD_ONLY]
    by_position = [str(parameter) for parameter in bare if parameter.kind is not parameter.KEYWORD_ONLY]
    return [*by_position, "*", *by_keyword]


def description(value):
    if inspect.isfunction(value):
        return {"parameters": parameters(value)}
    if not inspect.isclass(value):
        return {}
    inherited = {
        name for base in (tuple, Exception, enum.Flag) if issubclass(value, base) for name in dir(base)
    }
    names = [name for name in dir(value) if not name.startswith("_") and name not in inherited]
    found = {
        "bases": [base.__name__ for base in value.__mro__[1:] if base.__name__ in BASES],
        "attributes": names,
        "methods": {name: parameters(m) for name in names if inspect.isroutine(m := getattr(value, name))},
    }
    if issubclass(value, enum.Enum):
        return found | {"members": [f"{member.name}={member.value!r}" for member in value]}
    return found | {"parameters": parameters(value)}


BASES = [*nvtarget.__all__, "Exception", "Enum", "Flag"]


def run(command):
    """The exit status and the output of a command line whose arguments are apart by single spaces."""
    with (
        contextlib.chdir(HERE / "examples" / "programs"),
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()),
    ):
        try:
            return main(command.split(" ")), out.getvalue()
        except SystemExit as exit:
            return exit.code, out.getvalue()


def key_paths(data, path=""):
    """Every key of a JSON document, as in `.findings[].rule`. Names of ops and the like count as `*`."""
    if isinstance(data, list):
        return {found for item in data for found in key_paths(item, f"{path}[]")}
    if not isinstance(data, dict):
        return set()
    named = path.endswith((".ops", ".types", ".rules", ".classes"))
    children = [(f"{path}.{'*' if named else key}", value) for key, value in data.items()]
    return {found for child, value in children for found in (child, *key_paths(value, child))}


def command_description(command):
    status, out = run(f"{command} --json")
    options = run(f"{command.split()[0]} --help")[1].partition("options:")[2].partition("example")[0]
    flags = sorted(set(re.findall(r"(?<= )--?[a-z][a-z-]*", options)))
    return {"status": status, "flags": flags, "keys": sorted(key_paths(json.loads(out)))}


def rule_lists():
    """For each list: what it can test, an answer that it takes, and the chips of each rule."""
    from nvtarget.rules.lists import LISTS

    lists = {name: {"facts": sorted(known.words), "rules": {}} for name, known in LISTS.items()}
    for chip in nvtarget.chips():
        for name, rules in json.loads(run(f"table --chip {chip.name} --json")[1])["rules"].items():
            lists[name]["answer"] = rules[-1]["then"]
            for rule in rules:
                lists[name]["rules"].setdefault(rule["rule"], []).append(chip)
    for known in lists.values():
        known["rules"] = {rule: _chip_names(chips) for rule, chips in known["rules"].items()}
    return lists


def _chip_names(chips):
    """The chips, with a whole family as its name."""
    partial = {chip.family for chip in nvtarget.chips() if chip not in chips}
    return " ".join(dict.fromkeys(chip.name if chip.family in partial else chip.family for chip in chips))


if __name__ == "__main__":
    import yaml

    common = yaml.safe_load((Path(nvtarget.__file__).parents[1] / "tables" / "common.yaml").read_text())
    interface = {
        "names": {name: description(getattr(nvtarget, name)) for name in nvtarget.__all__},
        "commands": {command: command_description(command) for command in COMMANDS},
        "lists": rule_lists(),
        "common": {kind: list(common[kind]) for kind in ("groups", "terms")},
        "chips": {chip.name: [chip.id, chip.family, chip.compute_capability] for chip in nvtarget.chips()},
    }
    sections = [
        f'"{section}": {{\n'
        + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in entries.items())
        + "\n}"
        for section, entries in interface.items()
    ]
    (HERE / "interface.json").write_text("{\n" + ",\n".join(sections) + "\n}\n")
