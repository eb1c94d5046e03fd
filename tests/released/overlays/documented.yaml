format: 1
chips: 0x120..0x12f          # The chips that this file is about; by default, all.
extends: strict              # Shipped overlays, or paths from this file, that apply first.

add_chips:
  0x12c: {name: GM20C, family: Maxwell, sm: 5.3}

groups:                      # Names for sets of values.
  roots: [RSQ, SQRT]
terms:                       # Names for conditions, used with `is`. A list means any of them.
  single_root: {op: roots, dtype: F32}

ops:                         # Cells. Those not given stay as they are.
  MUL: {abs: [0, 1], neg: [], sat: {chip: gm20c, then: no}}

edit:                        # Rules, by name.
  latency:
    - rule: fast-root
      before: sfu
      is: single_root
      then: 9
      why: Our board returns a root in 9 cycles.
    - {replace: shuffle, op: SHFL, then: 4, why: Our board shuffles slowly.}
  can_load:
    - {drop: xmad-cbcc}
