# Maxwell and Pascal (GM107), as Mesa's nouveau compiler describes them.
# They follow Fermi: Mesa gives them none of Kepler's surface ops, nor its dual issue.
format: 1
extends: fermi
chips: [Maxwell, Pascal]

ops:
  XMAD: {const: [1, 2], imm: [1]}

groups:
  special_functions: [COS, SIN, EX2, LG2, RCP, RSQ, SQRT, BFIND, POPCNT]

# isOpSupported
op_supported:
  - rule: no-sqrt
    chip: ..0x11f
    op: SQRT
    then: refuse
    why: Square root came with GM200.
  - rule: sqrt-double
    chip: 0x120..
    op: SQRT
    dtype: F64
    then: refuse
    why: Square root has no double-precision form.
  - rule: xmad-float
    op: XMAD
    dtype: float
    then: refuse
    why: An xmad multiplies 16-bit integers.
  - rule: absent
    op: [POW, SAD, DIV, MOD]
    then: refuse
    why: Maxwell and Pascal have no such instruction, so a compiler must expand it.
  - rule: native
    then: allow
    why: No rule takes this op away from the chip.

# isBarrierRequired
barrier_required:
  - rule: double
    is: double
    then: yes
    why: The double-precision unit is shared, so its results take no fixed time.
  - rule: memory
    class: [atomic, load, store, surface, texture]
    then: yes
    why: An access to memory takes no fixed time.
  - rule: slow-unit
    op: [special_functions, LINTERP, PINTERP, EMIT, RESTART, AFETCH, PFETCH, PIXLD, SHFL]
    then: yes
    why: The op queues for a shared unit, so it takes no fixed time.
  - rule: sysval
    op: RDSV
    src0: {sysval: {not: clock}}
    then: yes
    why: Of the system values only the clock is read in a fixed time.
  - rule: int-mul
    is: int_mul
    then: yes
    why: A full integer multiply takes no fixed time, unlike xmad.
  - rule: convert
    class: convert
    is: {not: predicate_io}
    then: yes
    why: A conversion queues for a shared unit, unless it only moves a predicate.
  - rule: fixed-latency
    then: no
    why: The op takes a fixed time, which stall counts can cover.

# getLatency: Mesa's estimate of a stall count, and no safe distance.
latency:
  - rule: store
    op: [EMIT, EXPORT, PIXLD, RESTART, STORE, SUSTB, SUSTP]
    then: 1
    why: The op is handed to a queue, and the next one can follow at once.
  - rule: shuffle
    op: SHFL
    then: 2
    why: A shuffle needs only the time to set its barrier.
  - rule: alu
    op: [ADD, SUB, MUL, MAD, FMA, XMAD, MIN, MAX, MOV, AND, OR, XOR, NOT, SHL, SHR, SHLADD, EXTBF, INSBF,
         sets, SELP, SLCT, PRESIN, PREEX2, QUADOP, VOTE]
    dtype: {not: F64}
    then: 6
    why: The arithmetic pipeline is 6 cycles deep.
  - rule: clock
    op: RDSV
    src0: {sysval: clock}
    then: 6
    why: The clock is read through the arithmetic pipeline.
  - rule: predicate-cvt
    op: CVT
    is: predicate_io
    then: 6
    why: A conversion to or from a predicate runs in the arithmetic pipeline.
  - rule: sfu
    op: [special_functions, QUADON, QUADPOP]
    then: 13
    why: Mesa's estimate for the special function unit.
  - rule: longest-stall
    then: 15
    why: Mesa gives every other op the longest stall that a control code holds.

# isReuseSupported
reuse_supported:
  - rule: alu-class
    class: [arith, compare, logic, move, shift]
    then: yes
    why: Ops of this class read their sources through the reuse cache.
  - rule: bit-field
    op: [INSBF, EXTBF]
    then: yes
    why: Bit field insertion and extraction read their sources through the reuse cache.
  - rule: no-reuse
    then: no
    why: This op does not read through the reuse cache.

has_join:
  - {rule: no-join-flag, then: no, why: Threads reconverge at an instruction of its own.}

edit:
  can_load:
    - rule: xmad-cbcc
      before: unaligned
      op: XMAD
      subop: cbcc
      value: {file: const}
      then: refuse
      why: The forms of xmad that read a constant have no room for the cbcc mode.
    - rule: xmad-third
      before: unaligned
      op: XMAD
      subop: [psl, mrg]
      slot: 2
      value: {file: const}
      then: refuse
      why: The form of xmad with a constant as source 2 has no room for psl or mrg.
    - rule: xmad-high-half
      before: long-sat
      op: XMAD
      subop: h1_src1
      slot: 1
      value: {file: imm}
      then: refuse
      why: The immediate of an xmad has no high half.
    - rule: xmad-imm16
      before: short-int
      op: XMAD
      stype: int32
      value: {s32: {not: 0..0xffff}}
      then: refuse
      why: The immediate of an xmad has 16 bits and no sign.

  access_supported:
    - rule: wide-constant
      file: const
      dtype: wide
      then: refuse
      why: Mesa does not merge constant loads here, although 64 bits can be loaded at once.

  read_latency:
    - rule: slow-unit
      before: read-at-issue
      op: [special_functions, ABS, NEG, SAT, CEIL, FLOOR, TRUNC, SULDB, SULDP, SUSTB, SUSTP, SUREDB, SUREDP]
      then: 4
      why: A shared unit reads the sources 4 cycles after issue.
    - rule: convert
      before: read-at-issue
      op: CVT
      is: {not: predicate_io}
      then: 4
      why: The conversion unit reads the source 4 cycles after issue.
    - rule: on-chip-address
      before: read-at-issue
      op: [LOAD, STORE, ATOM]
      src0: {file: [shared, const], indirect: yes}
      then: 2
      why: The address of shared or constant memory is read 2 cycles after issue.
    - rule: off-chip-address
      before: read-at-issue
      op: [LOAD, STORE, ATOM]
      src0: {file: [global, local], indirect: yes}
      then: 4
      why: The address of global or local memory is read 4 cycles after issue.
    - rule: attribute
      before: read-at-issue
      op: [EXPORT, PFETCH, SHFL, VFETCH]
      then: 2
      why: Attribute accesses and shuffles read their sources 2 cycles after issue.
