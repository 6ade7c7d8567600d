// These kernels take one row, or one word of a mask, at a time.

#include "go_asm.h"
#include "textflag.h"

TEXT ·extractWordBMI(SB), NOSPLIT, $0-24
	MOVQ  word+0(FP), AX
	PEXTQ rows+8(FP), AX, AX
	MOVQ  AX, ret+16(FP)
	RET

// X0 becomes (dx, dy), and X1 (dx*dy, 1). X7 is (1, 1).
TEXT ·addPairsAVX(SB), NOSPLIT, $0-64
	MOVQ     moments_base+0(FP), DI
	MOVQ     slots_base+24(FP), BX
	MOVQ     slots_len+32(FP), CX
	MOVQ     xs+48(FP), SI
	MOVQ     ys+56(FP), DX
	MOVQ     $0x3FF0000000000000, AX
	VMOVQ    AX, X7
	VMOVDDUP X7, X7
	XORQ     AX, AX
	JMP      test

loop:
	MOVL    (BX)(AX*4), R8
	SHLQ    $6, R8
	ADDQ    DI, R8
	VMOVSD  (SI)(AX*8), X0
	VMOVHPD (DX)(AX*8), X0, X0
	CMPQ    Moments_N(R8), $0
	JEQ     first

add:
	VSUBPD      Moments_OriginX(R8), X0, X0
	VUNPCKHPD   X7, X0, X1
	VMULSD      X0, X1, X1
	VINSERTF128 $1, X1, Y0, Y0
	VADDPD      Moments_X(R8), Y0, Y0
	VMOVUPD     Y0, Moments_X(R8)
	INCQ        AX

test:
	CMPQ AX, CX
	JLT  loop
	VZEROUPPER
	RET

first:
	VMOVUPD X0, Moments_OriginX(R8)
	JMP     add

// NEXT_ROW writes the first row that AX has left, of those from CX on.
#define NEXT_ROW(i) \
	TZCNTQ AX, DX \
	BLSRQ  AX, AX \
	ADDL   CX, DX \
	MOVW   DX, (2*i)(R8)

// This writes four rows at a time, whether or not the word has so many: a branch for each would be mispredicted.
TEXT ·listBMI(SB), NOSPLIT, $0-24
	MOVQ rows+0(FP), DI
	MOVQ m+8(FP), SI
	XORQ BX, BX
	XORQ CX, CX

word:
	MOVQ    (SI), AX
	LEAQ    (DI)(BX*2), R8
	POPCNTQ AX, DX
	ADDQ    DX, BX

four:
	NEXT_ROW(0)
	NEXT_ROW(1)
	NEXT_ROW(2)
	NEXT_ROW(3)
	ADDQ  $8, R8
	TESTQ AX, AX
	JNZ   four
	ADDQ  $8, SI
	ADDQ  $64, CX
	CMPQ  CX, $const_Rows
	JNE   word
	MOVQ  BX, n+16(FP)
	RET

TEXT ·prefetch(SB), NOSPLIT, $0-56
	MOVQ packed_base+0(FP), SI
	MOVQ width+24(FP), DX
	MOVQ rows_base+32(FP), BX
	MOVQ rows_len+40(FP), CX
	XORQ AX, AX
	JMP  test

loop:
	MOVWLZX    (BX)(AX*2), R8
	IMULQ      DX, R8
	SHRQ       $3, R8
	PREFETCHT0 (SI)(R8*1)
	INCQ       AX

test:
	CMPQ AX, CX
	JLT  loop
	RET

#define COUNT_ONE(i) \
	POPCNTQ (8*i)(SI), DX \
	ADDQ    DX, AX

TEXT ·countPOPCNT(SB), NOSPLIT, $0-16
	MOVQ m+0(FP), SI
	XORQ AX, AX
	MOVQ $(const_Rows/256), CX

loop:
	COUNT_ONE(0)
	COUNT_ONE(1)
	COUNT_ONE(2)
	COUNT_ONE(3)
	ADDQ $32, SI
	DECQ CX
	JNZ  loop
	MOVQ AX, n+8(FP)
	RET
