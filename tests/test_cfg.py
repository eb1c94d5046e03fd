"""The control-flow graph."""

from hypothesis import given
from hypothesis import strategies as st

from nvtarget import parse_program
from nvtarget.analysis.cfg import ControlFlow


def successors(text, **options):
    return ControlFlow.of(parse_program(text), **options).successors


def test_a_block_is_cut_after_each_jump():
    flow = ControlFlow.of(
        parse_program("BB:0\n$p0 bra BB:2\nmov u32 $r0 $r1\nBB:1\nexit - #\nBB:2\nbra BB:0\n")
    )
    assert (flow.owners, flow.successors) == ([0, 0, 1, 2], [(1, 3), (2,), (), (0,)])
    assert flow.spans == [range(n, n + 1) for n in range(4)]


def test_what_jumps():
    def after(line):
        return successors(f"BB:0\n -> BB:2 (tree)\n{line}\nBB:1\nnop - #\nBB:2\nnop - #\n")[0]

    assert {after(line) for line in ("bra BB:2", "cont BB:2", "break", "join BB:2", "ret")} == {(2,)}
    assert {after(line) for line in ("join", "joinat BB:2", "call abs BUILTIN:0", "discard - #")} == {(1,)}
    assert (after("$p0 cont BB:2"), after("bra BB:9")) == ((1, 2), ())


def test_printed_edges_can_stand_for_the_last_jump():
    text = "BB:0\n -> BB:2 (tree)\nnop - #\nBB:1\nnop - #\nBB:2\nnop - #\n"
    assert (successors(text), successors(text, printed_edges=True)) == ([(1,), (2,), ()], [(2,), (2,), ()])


def reached(edges, without):
    seen, pending = set(), [0]
    while pending:
        if (block := pending.pop()) not in seen and block != without:
            seen.add(block)
            pending += edges[block]
    return seen


@given(
    st.integers(1, 9).flatmap(
        lambda n: st.lists(st.sets(st.integers(0, n - 1), max_size=3), min_size=n, max_size=n)
    )
)
def test_a_dominator_is_on_every_path(edges):
    flow, live = ControlFlow([range(0)] * len(edges), edges), reached(edges, None)
    for first in live:
        assert {second for second in live if flow.dominates(first, second)} == live - reached(edges, first)
