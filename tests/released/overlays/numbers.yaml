# Rules that turn on offsets and immediates, which no shape has, in each list that has a cache.
format: 1
terms:
  far_or_odd: [{any_src: {offset: 0x200..}}, {any_src: {bits: {any_bits: 1}}}]
edit:
  latency: [{rule: numbers, is: far_or_odd, then: 9, why: A test.}]
  barrier_required: [{rule: numbers, src0: {element: ..3}, then: yes, why: A test.}]
  mod_supported: [{rule: numbers, is: far_or_odd, then: refuse, why: A test.}]
  can_load:
    - {rule: numbers, is: far_or_odd, then: refuse, why: A test.}
    - {rule: staged, stage: compute, value: {s32: ..-1}, then: allow, why: A test.}
