"""Timing as a ratio within one run, and printing a figure beside its limit."""

from statistics import geometric_mean, median
from time import process_time


class Empty:
    def one(self, a):
        pass

    def two(self, a, b):
        pass

    def three(self, a, b, c):
        pass

    def four(self, a, b, c, d=None):
        pass


def loop(receiver, method, calls):
    """A plain `for` loop over the calls, with code of its own so that it is specialised for this method."""
    names = ", ".join("abcd"[: len(calls[0])])
    scope = {"receiver": receiver, "items": [call[0] for call in calls] if len(calls[0]) == 1 else calls}
    exec(f"def run(t=receiver):\n for {names} in items: t.{method}({names})", scope)
    return scope["run"]


def floor(calls):
    return loop(Empty(), ["one", "two", "three", "four"][len(calls[0]) - 1], calls)


def seconds(work, clock=process_time):
    start = clock()
    work()
    return clock() - start


def best(*works, rounds, clock=process_time):
    """The least time of each, taken in turns so that a busy moment hits them alike."""
    return [
        min(times)
        for times in zip(*[[seconds(work, clock) for work in works] for _ in range(rounds)], strict=True)
    ]


def in_calls(work, items, count):
    """Work on some items, warm and at first, in empty calls for each of the `count` units in them."""
    empty, works = floor([(object(),)] * 20_000), []
    for start in range(0, len(items), 20):
        works += [empty, lambda some=items[start : start + 20]: [work(item) for item in some]]
    first = list(map(seconds, works))
    passes = best(*works, rounds=4), first
    return [sum(times[1::2]) / count / (median(times[::2]) / 20_000) for times in passes]


def report(name, figure, limit=None, remark=""):
    verdict = "" if limit is None else f"at most {limit:<8}{'' if figure <= limit else 'MISSED'}"
    digits = 3 if figure < 1 else 2 if figure < 20 else 0
    print(f"{name:52}{figure:9.{digits}f}   {verdict:23}{remark}".rstrip(), flush=True)


def report_speed(name, work, items, count, limit):
    warm, cold = in_calls(work, items, count)
    report(name, warm, limit, f"cold {cold:.0f}")


def report_growth(name, work, small, large):
    """`large` has ten times the instructions of `small`."""
    # Ten small runs, so that both timings are as long and as exposed to a busy machine.
    times = best(lambda: [work(small) for _ in range(10)], lambda: work(large), rounds=3)
    report(f"growth of {name}", 10 * times[1] / times[0], 15)


def report_ratios(name, ratios, limit=None):
    remark = f"best {min(ratios):.3f}, worst {max(ratios):.3f}, of {len(ratios)}"
    report(name, geometric_mean(ratios), limit, remark)
