"""Each distinct capability table is a file, named for the first chip that has it.

After a deliberate change: pytest tests/test_golden.py --update-golden
"""

from recorded import ROOT

from nvtarget import capability_table, chips, get_target

GOLDEN = ROOT / "tests" / "golden"


def golden_files():
    names, index = {}, []
    for overlays in ([], ["classic"], ["strict"]):
        for chip in chips():
            text = capability_table(get_target(chip, overlays))
            name = names.setdefault(text, "-".join([chip.name.lower(), *overlays]) + ".txt")
            index.append(f"{' + '.join([chip.name, *overlays]):18}{name}\n")
    return {name: text for text, name in names.items()} | {"INDEX.txt": "".join(index)}


def test_golden_tables(request):
    files = golden_files()
    if request.config.getoption("--update-golden"):
        for path in GOLDEN.iterdir():
            path.unlink()
        for name, text in files.items():
            (GOLDEN / name).write_text(text)
    assert sorted(path.name for path in GOLDEN.iterdir()) == sorted(files)
    for name, text in files.items():
        assert text.splitlines() == (GOLDEN / name).read_text().splitlines(), name
