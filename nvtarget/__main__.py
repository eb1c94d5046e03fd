"""The `nvtarget` process."""

import gc


def run() -> int:
    # Nearly all that is allocated is kept, or freed by its count. Looking for cycles as often as Python
    # would, and once more at the end, costs a short command a sixth of its time.
    gc.set_threshold(100_000)
    from .cli import main

    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(run())
