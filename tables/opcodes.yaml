# What each op is, on every chip. The facts are from Mesa's nouveau compiler.
#   sources      how many sources the matrix describes; an instruction may have more, such as a carry
#   has_dest     it has a result
#   predicable   it can be guarded
#   commutative  sources 0 and 1 can be swapped, if a comparison or a selection is turned round to match
#   vector       its operands are runs of registers
#   pseudo       it never reaches the hardware
#   flow         it is written with a target
#   min_size     the bytes of its shortest encoding
format: 1

ops:
  all:       {has_dest: yes, predicable: yes, min_size: 8}

  NOP:       {class: other,    sources: 0, predicable: no, pseudo: yes}
  PHI:       {class: pseudo,   sources: 0, predicable: no, pseudo: yes}
  UNION:     {class: pseudo,   sources: 0, predicable: no, pseudo: yes}
  SPLIT:     {class: pseudo,   sources: 0, predicable: no, pseudo: yes}
  MERGE:     {class: pseudo,   sources: 0, predicable: no, pseudo: yes}
  MOV:       {class: move,     sources: 1}
  LOAD:      {class: load,     sources: 1}
  STORE:     {class: store,    sources: 2, has_dest: no}
  ADD:       {class: arith,    sources: 2, commutative: yes}
  SUB:       {class: arith,    sources: 2}
  MUL:       {class: arith,    sources: 2, commutative: yes}
  DIV:       {class: arith,    sources: 2}
  MOD:       {class: arith,    sources: 2}
  MAD:       {class: arith,    sources: 3, commutative: yes}
  FMA:       {class: arith,    sources: 3, commutative: yes}
  SAD:       {class: arith,    sources: 3}
  SHLADD:    {class: arith,    sources: 3}
  XMAD:      {class: arith,    sources: 3}
  ABS:       {class: convert,  sources: 1}
  NEG:       {class: convert,  sources: 1}
  NOT:       {class: logic,    sources: 1}
  AND:       {class: logic,    sources: 2, commutative: yes}
  OR:        {class: logic,    sources: 2, commutative: yes}
  XOR:       {class: logic,    sources: 2, commutative: yes}
  LOP3_LUT:  {class: logic,    sources: 3}
  SHL:       {class: shift,    sources: 2}
  SHR:       {class: shift,    sources: 2}
  SHF:       {class: shift,    sources: 3}
  MAX:       {class: compare,  sources: 2, commutative: yes}
  MIN:       {class: compare,  sources: 2, commutative: yes}
  SAT:       {class: convert,  sources: 1}
  CEIL:      {class: convert,  sources: 1}
  FLOOR:     {class: convert,  sources: 1}
  TRUNC:     {class: convert,  sources: 1}
  CVT:       {class: convert,  sources: 1}
  SET_AND:   {class: compare,  sources: 3, commutative: yes}
  SET_OR:    {class: compare,  sources: 3, commutative: yes}
  SET_XOR:   {class: compare,  sources: 3, commutative: yes}
  SET:       {class: compare,  sources: 2, commutative: yes}
  SELP:      {class: compare,  sources: 3, commutative: yes}
  SLCT:      {class: compare,  sources: 3, commutative: yes}
  RCP:       {class: sfu,      sources: 1}
  RSQ:       {class: sfu,      sources: 1}
  LG2:       {class: sfu,      sources: 1}
  SIN:       {class: sfu,      sources: 1}
  COS:       {class: sfu,      sources: 1}
  EX2:       {class: sfu,      sources: 1}
  PRESIN:    {class: sfu,      sources: 1}
  PREEX2:    {class: sfu,      sources: 1}
  SQRT:      {class: sfu,      sources: 1}
  POW:       {class: sfu,      sources: 2}
  BRA:       {class: flow,     sources: 0, has_dest: no, flow: yes}
  CALL:      {class: flow,     sources: 0, has_dest: no, predicable: no, flow: yes}
  RET:       {class: flow,     sources: 0, has_dest: no, flow: yes}
  CONT:      {class: flow,     sources: 0, has_dest: no, flow: yes}
  BREAK:     {class: flow,     sources: 0, has_dest: no, flow: yes}
  PRERET:    {class: flow,     sources: 0, has_dest: no, predicable: no, flow: yes}
  PRECONT:   {class: flow,     sources: 0, has_dest: no, flow: yes}
  PREBREAK:  {class: flow,     sources: 0, has_dest: no, predicable: no, flow: yes}
  BRKPT:     {class: flow,     sources: 0, has_dest: no, flow: yes}
  JOINAT:    {class: flow,     sources: 0, has_dest: no, predicable: no, flow: yes}
  JOIN:      {class: flow,     sources: 0, has_dest: no, flow: yes}
  DISCARD:   {class: flow,     sources: 0, has_dest: no}
  EXIT:      {class: flow,     sources: 0, has_dest: no}
  MEMBAR:    {class: control,  sources: 0, has_dest: no}
  VFETCH:    {class: load,     sources: 1}
  PFETCH:    {class: other,    sources: 1}
  AFETCH:    {class: other,    sources: 1}
  EXPORT:    {class: store,    sources: 2, has_dest: no}
  LINTERP:   {class: sfu,      sources: 1}
  PINTERP:   {class: sfu,      sources: 2}
  EMIT:      {class: control,  sources: 1, has_dest: no}
  RESTART:   {class: control,  sources: 1, has_dest: no}
  FINAL:     {class: control,  sources: 1}
  TEX:       {class: texture,  sources: 1, vector: yes}
  TXB:       {class: texture,  sources: 1, vector: yes}
  TXL:       {class: texture,  sources: 1, vector: yes}
  TXF:       {class: texture,  sources: 1, vector: yes}
  TXQ:       {class: texture,  sources: 1, vector: yes}
  TXD:       {class: texture,  sources: 1, vector: yes}
  TXG:       {class: texture,  sources: 1, vector: yes}
  TXLQ:      {class: texture,  sources: 1, vector: yes}
  TEXCSAA:   {class: texture,  sources: 1, vector: yes}
  TEXPREP:   {class: texture,  sources: 2}
  SULDB:     {class: surface,  sources: 1}
  SULDP:     {class: surface,  sources: 1}
  SUSTB:     {class: atomic,   sources: 2, has_dest: no}
  SUSTP:     {class: surface,  sources: 2, has_dest: no}
  SUREDB:    {class: surface,  sources: 2, has_dest: no}
  SUREDP:    {class: surface,  sources: 2, has_dest: no}
  SULEA:     {class: surface,  sources: 2}
  SUBFM:     {class: other,    sources: 3}
  SUCLAMP:   {class: other,    sources: 3}
  SUEAU:     {class: other,    sources: 3}
  SUQ:       {class: other,    sources: 1}
  MADSP:     {class: arith,    sources: 3}
  TEXBAR:    {class: other,    sources: 0, has_dest: no}
  DFDX:      {class: other,    sources: 1}
  DFDY:      {class: other,    sources: 1}
  RDSV:      {class: other,    sources: 1}
  PIXLD:     {class: other,    sources: 1}
  QUADOP:    {class: other,    sources: 2}
  QUADON:    {class: control,  sources: 0, has_dest: no, predicable: no}
  QUADPOP:   {class: control,  sources: 0, has_dest: no, predicable: no}
  POPCNT:    {class: bitfield, sources: 2}
  INSBF:     {class: bitfield, sources: 3}
  EXTBF:     {class: bitfield, sources: 2}
  BFIND:     {class: bitfield, sources: 1}
  BREV:      {class: bitfield, sources: 1}
  BMSK:      {class: bitfield, sources: 2}
  PERMT:     {class: bitfield, sources: 3}
  SGXT:      {class: bitfield, sources: 2}
  ATOM:      {class: atomic,   sources: 3}
  BAR:       {class: control,  sources: 2, has_dest: no}
  VADD:      {class: vector,   sources: 2}
  VAVG:      {class: vector,   sources: 2}
  VMIN:      {class: vector,   sources: 2}
  VMAX:      {class: vector,   sources: 2}
  VSAD:      {class: vector,   sources: 3}
  VSET:      {class: vector,   sources: 2}
  VSHR:      {class: vector,   sources: 2}
  VSHL:      {class: vector,   sources: 2}
  VSEL:      {class: vector,   sources: 2}
  CCTL:      {class: control,  sources: 1}
  SHFL:      {class: other,    sources: 3}
  VOTE:      {class: other,    sources: 1}
  BUFQ:      {class: other,    sources: 1}
  WARPSYNC:  {class: other,    sources: 1}
