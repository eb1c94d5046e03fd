# What compile_program needs to know besides what the verifier refuses. The facts are from Mesa's lowering passes.
format: 1
chips: [Tesla, Fermi, Kepler, Maxwell, Pascal]

# Where a system value is that no special register holds. getSVAddress gives its address there.
system_value_file:
  - rule: attribute
    chip: {not: Tesla}
    sysval: [position, point_coord, vertex_id, instance_id, primitive_id, layer, viewport_index, face]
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

# Whether a system value that is an attribute must not be interpolated.
is_flat:
  - {rule: of-the-primitive, sysval: [primitive_id, layer, viewport_index, face], then: yes, why: It is an integer for the whole primitive.}
  - {rule: varying, then: no, why: "It varies across a primitive, or is no input of a fragment."}

# Whether an index into the inputs or outputs must first become a physical address.
needs_afetch:
  - {rule: per-patch, subop: patch, then: no, why: A patch's attributes take a plain index.}
  - {rule: physical-already, op: [VFETCH, EXPORT], subop_number: 1, then: no, why: Sub-op 1 says that the address is physical.}
  - rule: indexed-vertex
    chip: [Kepler, Maxwell, Pascal]
    op: [VFETCH, EXPORT]
    then: yes
    why: From Kepler on an indexed attribute of a vertex is reached by its physical address.
  - rule: indexed-varying
    chip: [Maxwell, Pascal]
    op: [LINTERP, PINTERP]
    then: yes
    why: From Maxwell on an indexed input of a fragment is reached by its physical address.
  - {rule: plain-index, then: no, why: The op adds the index itself.}

# Whether outputs and emits take a handle. It starts at 0, each emit gives the next, and the last is left in $r0.
has_output_handle:
  - {rule: emitted, chip: 0xc0.., stage: geometry, then: yes, why: From Fermi on a geometry program writes each vertex by its handle.}
  - {rule: implied, then: no, why: The chip knows which vertex an output belongs to.}

# Whether the number that pfetch reads must include that of the primitive's first vertex.
needs_vertex_base:
  - rule: in-the-batch
    chip: [Maxwell, Pascal]
    then: yes
    why: Mesa adds the product of bytes 0 and 2 of INVOCATION_INFO to the number of the vertex.
  - {rule: in-the-primitive, then: no, why: pfetch counts the vertices of the primitive.}

# The bits of each component of the thread id, which lie side by side in one word, from bit 0.
thread_id_bits:
  - {rule: x, index: 0, then: 16, why: The first component has the low half.}
  - {rule: y, index: 1, then: 10, why: The second component has bits 16 to 25.}
  - {rule: z,           then: 6,  why: The third component has the top 6 bits.}
