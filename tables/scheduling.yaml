# What the control codes of Maxwell and Pascal must provide. Each number is the safer of Mesa's and of the
# least that NVIDIA's assembler, ptxas 12.9, was seen to leave. None was measured on a GPU.
format: 1
extends: common
chips: [Maxwell, Pascal]

# --- Distances -----------------------------------------------------------------------------------------

# Whether barriers, and not stall counts, must cover an instruction.
variable_latency:
  - rule: barrier-required
    barrier: yes
    then: yes
    why: The op takes no fixed time, so only a wait for its barrier shows that it is done.
  - rule: cctl
    op: CCTL
    then: yes
    why: Mesa sets no barrier on cctl, but ptxas protects its address with one.
  - rule: int-fma
    op: FMA
    is: integer
    then: yes
    why: An integer fma becomes the same machine instruction as mad.
  - rule: fixed
    then: no
    why: The op takes a fixed time.

# Cycles until a result in `file` is ready, for an instruction of fixed latency.
result_delay:
  - rule: predicate
    file: pred
    then: 13
    why: A predicate takes 13 cycles to reach an instruction that reads it.
  - rule: permt
    op: PERMT
    then: 6
    why: Mesa has no figure for permt, and ptxas leaves 6 cycles.
  - rule: quad-control
    op: [QUADON, QUADPOP]
    then: 6
    why: Their latency is a stall after them, and does not delay a result.
  - rule: slower-than-alu
    latency: 7..
    then: latency
    why: The result is ready when getLatency says.
  - rule: alu
    then: 6
    why: The arithmetic pipeline is 6 cycles deep.

# Cycles that an instruction adds to the delay of what it reads from `file`.
early_read:
  - rule: flags-to-minmax
    file: flags
    op: [MIN, MAX]
    then: 7
    why: Between the halves of a 64-bit min or max ptxas leaves 13 cycles, where Mesa leaves 6.
  - rule: flags-to-flow
    file: flags
    class: flow
    then: 7
    why: Before a branch that tests the flags ptxas leaves 13 cycles.
  - rule: on-time
    then: 0
    why: The instruction reads a register as soon as it is ready.

# Cycles that may remain of a fixed write when a variable one to the same register issues.
late_write:
  - {rule: predicate, file: pred, then: 0, why: Nothing shows that a variable write of a predicate is slow enough.}
  - {rule: register,              then: 6, why: A variable write takes longer than the arithmetic pipeline.}

least_stall:
  - rule: drain
    op: [EXIT, BAR, MEMBAR]
    then: 15
    why: Mesa gives an exit or a barrier the longest stall.
  - rule: warp-state
    op: [CALL, DISCARD, QUADON, QUADPOP, BRKPT]
    then: 13
    why: Mesa leaves 13 cycles after an op that changes the state of the warp.
  - rule: jump
    op: [BRA, BREAK, CONT, JOIN, RET]
    then: 6
    why: After a jump ptxas never leaves less than 6 cycles.
  - rule: join-prefix
    join: yes
    then: 6
    why: An instruction that joins threads is a jump too.
  - rule: cctl
    op: CCTL
    then: 5
    why: After cctl ptxas never leaves less than 5 cycles.
  - rule: next-cycle
    then: 1
    why: The next instruction can issue in the next cycle.

barrier_delay:
  - {rule: barrier-delay, then: 2, why: A wait misses a barrier that was set less than 2 cycles before.}

long_stall:
  - {rule: long-stall, then: 12, why: NVIDIA's assembler trusts a stall this long only if it yields.}
long_stall_without_yield:
  - {rule: short-count, then: 6, why: This is the least that ptxas values such a stall at.}

may_follow_stall_0:
  - {rule: texture-pair, class: texture, then: no, why: Dual issue into a texture op is seldom seen from ptxas.}
  - {rule: pair, then: yes, why: Stall 0 issues the next instruction in the same cycle.}

# --- Exceptions ----------------------------------------------------------------------------------------

# Opposite guards do not keep these apart from an earlier write.
reads_other_lanes:
  - {rule: lane-exchange, op: [QUADOP, SHFL], then: yes, why: The op reads the registers of other threads.}
  - {rule: derivatives,   class: texture,     then: yes, why: A texture op reads the coordinates of its whole quad.}
  - {rule: own-lane,                          then: no,  why: Each thread reads only its own registers.}

# An exit must wait until these have read their sources.
outlives_exit:
  - {rule: export, op: EXPORT, then: yes, why: An exit frees the registers that an export has yet to read.}
  - {rule: done,               then: no,  why: An exit need not wait for these sources to be read.}

callee_waits:
  - {rule: waiting-builtin, builtin: [0, 1, 3], then: yes, why: These routines of Mesa begin by waiting for every barrier.}
  - {rule: unknown-callee,                      then: no,  why: The callee may use any register at once.}

# --- Reordering ----------------------------------------------------------------------------------------
# Nothing moves past a fence. An effect keeps its order with effects and reads, and a volatile read with
# other volatile reads as well.

ordering:
  - rule: flow
    class: flow
    then: fence
    why: The op decides which threads run what follows.
  - rule: control
    op: [QUADON, QUADPOP, BAR, MEMBAR, NOP]
    then: fence
    why: The op is there for its place in the program.
  - rule: join-prefix
    join: yes
    then: fence
    why: Threads reconverge at this instruction.
  - rule: clock
    any_src: {sysval: clock}
    then: fence
    why: A read of the clock times what stands around it.
  - rule: effect
    op: [STORE, EXPORT, ATOM, CCTL, EMIT, RESTART, SUSTB, SUSTP, SUREDB, SUREDP]
    then: effect
    why: The op changes memory or the stream of vertices.
  - rule: global-read
    any_src: {file: [global, buffer]}
    then: volatile
    why: A dump does not show which reads of global memory are volatile.
  - rule: surface-read
    op: [SULDB, SULDP]
    then: volatile
    why: A dump does not show which reads of a surface are volatile.
  - rule: memory-read
    any_src: {file: [shared, local, output]}
    then: read
    why: The op reads memory that the shader can write.
  - rule: texture-read
    class: texture
    then: read
    why: The shader can write a texture through a surface.
  - rule: free
    then: free
    why: The op touches only registers and memory that does not change.

# --- The cycle count -----------------------------------------------------------------------------------
# Cycles from issue until a barrier is released. They are close to the figures of Mesa's newer compiler,
# NAK, and are a yardstick for comparing schedules, not a prediction.

read_release:
  - {rule: sources-read, then: 10, why: A queued instruction has read its sources after about 10 cycles.}

write_release:
  - rule: memory
    class: [load, store, atomic, texture, surface]
    then: 32
    why: The data comes from a cache.
  - rule: data-moving
    op: [LINTERP, PINTERP, CCTL, EMIT, RESTART, AFETCH, PFETCH, PIXLD, SHFL, RDSV]
    then: 32
    why: The data comes from outside the core.
  - rule: double
    is: double
    then: 48
    why: The double-precision unit is slow and shared.
  - rule: int-mul
    op: [MUL, MAD, FMA]
    is: integer
    then: 86
    why: A full integer multiply is the slowest arithmetic.
  - rule: special-function
    then: 15
    why: The result comes from the special function or conversion unit.
