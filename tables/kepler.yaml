# Kepler, as Mesa's nouveau compiler describes it: Fermi, with surface addressing ops and dual issue.
format: 1
extends: fermi
chips: Kepler

ops:
  SUSTB:   {const: [1]}
  SUSTP:   {const: [1]}
  SUCLAMP: {const: [1],    imm: [1]}
  SUBFM:   {const: [1, 2], imm: [1]}
  SUEAU:   {const: [1, 2], imm: [1]}

terms:
  either_mov: [{op: MOV}, {next: {op: MOV}}]
  either_texbar: [{op: TEXBAR}, {next: {op: TEXBAR}}]
  either_f32_or_add: [{dtype: F32}, {op: ADD}, {next: {dtype: F32}}, {next: {op: ADD}}]
  either_wide: [{dtype: wide}, {stype: wide}, {next: {dtype: wide}}, {next: {stype: wide}}]
  doubled_unit: [{class: arith}, {op: [MIN, MAX], next: {op: [MIN, MAX]}}]
  load_with_store: [{class: load, next: {class: store}}, {class: store, next: {class: load}}]

# getLatency
latency:
  - rule: double
    is: double
    then: 20
    why: Mesa's estimate for double precision.
  - rule: interpolation
    op: [LINTERP, PINTERP]
    then: 15
    why: Mesa's estimate for interpolation.
  - rule: constant-load
    op: LOAD
    src0: {file: const}
    then: 9
    why: Mesa's estimate for a constant, the same as for arithmetic.
  - rule: load
    op: [LOAD, VFETCH]
    then: 24
    why: Mesa's estimate for any other load.
  - rule: texture
    class: texture
    then: 17
    why: Mesa's estimate up to the texbar, which does the real waiting.
  - rule: slow-mul
    op: MUL
    dtype: {not: F32}
    then: 15
    why: Mesa's estimate for a multiply that is not f32.
  - rule: pipeline
    then: 9
    why: Mesa's estimate of the depth of the pipeline.

# canDualIssue
dual_issue:
  - rule: first-leaves
    class: [texture, flow]
    then: refuse
    why: Mesa pairs nothing with a texture op before it, or with flow that may skip it.
  - rule: dependent
    dependent: yes
    then: refuse
    why: The second instruction reads or writes a register that the first writes.
  - rule: with-mov
    is: either_mov
    then: allow
    why: Mesa pairs a mov with anything.
  - rule: one-unit
    same_class: yes
    is: {not: doubled_unit}
    then: refuse
    why: Mesa pairs two of a class only if they are arithmetic, or min and max; it notes that there may be more.
  - rule: doubled-unit
    same_class: yes
    is: either_f32_or_add
    then: allow
    why: Mesa pairs two of a class when one is f32 or an add.
  - rule: scarce-unit
    same_class: yes
    then: refuse
    why: Mesa pairs two of a class only if one is f32 or an add.
  - rule: with-texbar
    is: either_texbar
    then: refuse
    why: Mesa pairs a texbar only with a mov.
  - rule: load-with-store
    is: load_with_store
    same_file: yes
    then: refuse
    why: Mesa does not pair a load with a store of the same file.
  - rule: wide-pair
    is: either_wide
    then: refuse
    why: Mesa does not pair ops of different classes if one has more than 32 bits.
  - rule: different-units
    then: allow
    why: The two are of different classes, which Mesa pairs.

edit:
  access_supported:
    - rule: wide-constant
      file: const
      dtype: B128
      then: refuse
      why: Mesa loads at most 64 bits of constants at once, as it suspects a fault in its encoding of more.
