format: 1
chips: 0x120..0x12f
ops: {MUL: {abs: [0, 1], neg: []}, RCP: {const: [0], commutative: yes}}
groups: {wide: [F32]}
edit:
  latency:
    - {rule: fast-rcp, before: sfu, op: RCP, dtype: wide, then: 9, why: A test.}
    - {replace: shuffle, op: SHFL, then: 4, why: A test.}
  throughput: [{rule: mine, op: ADD, then: 77, why: A test.}]
  can_load: [{drop: xmad-cbcc}, {drop: unaligned}]
  op_supported: [{rule: has-div, chip: gm204, op: DIV, then: allow, why: A test.}]
  has_join: [{replace: no-join-flag, then: no, why: Another reason.}]
  least_stall: [{replace: cctl, op: CCTL, then: 6, why: A test.}]
  legal_source: [{drop: mov-immediate}]
read_latency: [{rule: flat, then: 3, why: A test.}]
