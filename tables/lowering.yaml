# What compile_program needs to know besides what the verifier refuses. The facts are from Mesa's lowering passes.
format: 1
chips: [Tesla, Fermi, Kepler, Maxwell, Pascal]

# Where a system value is that no special register holds. getSVAddress gives its address there.
system_value_file:
  - rule: attribute
    chip: {not: Tesla}
    sysval: [position, point_coord, vertex_id, instance_id]
    then: input
    why: It has a fixed attribute slot.
  - rule: launch-parameter
    chip: Tesla
    sysval: [ntid, ctaid, nctaid]
    then: shared
    why: A launch puts it at the start of shared memory, 16 bits a component.
  - rule: thread-id
    chip: Tesla
    sysval: [tid, combined_tid]
    then: gpr
    why: A launch puts the thread id in $r0.
  - rule: from-the-driver
    then: none
    why: The driver places this value, if a shader has it at all.

# The bits of each component of the thread id, which lie side by side in one word, from bit 0.
thread_id_bits:
  - {rule: x, index: 0, then: 16, why: The first component has the low half.}
  - {rule: y, index: 1, then: 10, why: The second component has bits 16 to 25.}
  - {rule: z,           then: 6,  why: The third component has the top 6 bits.}
