# Corrections to Mesa, where other evidence says that it is too generous.
format: 1

edit:
  op_supported:
    - rule: doubles-only-gt200
      chip: 0xa1..0xaf
      dtype: F64
      then: refuse
      why: By envytools only GT200 has doubles; the later Tesla chips are of compute capability 1.2.

  mod_supported:
    - rule: int-sub-neg-only
      before: int-sub-first
      is: integer
      op: SUB
      mod: [abs, not, sat]
      then: refuse
      why: An integer sub is the same machine instruction as add, which Mesa lets take only neg.
    - rule: int-sub-one-neg
      before: int-sub-first
      is: integer
      op: SUB
      slot: 1..
      src0: {mod: neg}
      then: refuse
      why: An integer sub is the same machine instruction as add, which Mesa lets negate only one source.

  shared_by_threads:
    - rule: tegra-block-registers
      chip: [0x12b, 0x13b]
      file: gpr
      then: 32768
      why: CUDA users of the Tegra X1 and X2 report 32768 registers a block.

  barrier_required:
    - rule: cctl
      before: fixed-latency
      op: CCTL
      then: yes
      why: NVIDIA's assembler, ptxas, protects the address of a cctl with a barrier.
    - rule: int-fma
      before: fixed-latency
      op: FMA
      is: integer
      then: yes
      why: Mesa emits the same machine instruction for an integer fma as for mad, which needs a barrier.
