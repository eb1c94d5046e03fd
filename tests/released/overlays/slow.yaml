# Delays that no single control code can cover.
format: 1
chips: [Maxwell, Pascal]
edit:
  latency: [{rule: slow-add, op: ADD, then: 25, why: A test.}]
  least_stall: [{replace: jump, op: [BRA, BREAK], then: 1, why: A test.}]
  barrier_delay: [{replace: barrier-delay, then: 4, why: A test.}]
