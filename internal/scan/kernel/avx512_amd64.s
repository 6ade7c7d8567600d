#include "go_asm.h"
#include "textflag.h"

// UNPACK reads sixteen values at SI, which take DX bytes.
#define UNPACK(offset) \
	VMOVDQU8.Z (SI), K1, Z0   \
	VPERMB     Z0, Z4, Z0     \
	VPSRLVD    Z5, Z0, Z0     \
	VPANDD     Z6, Z0, Z0     \
	VPADDD     Z7, Z0, Z0     \
	VMOVDQU32  Z0, offset(DI) \
	ADDQ       DX, SI

TEXT ·unpack512(SB), NOSPLIT, $0-28
	MOVQ         codes+0(FP), DI
	MOVQ         packed+8(FP), SI
	MOVQ         l+16(FP), R8
	VMOVDQU32    longLayout_bytes(R8), Z4
	VMOVDQU32    longLayout_shifts(R8), Z5
	VPBROADCASTD longLayout_mask(R8), Z6
	KMOVQ        longLayout_load(R8), K1
	MOVQ         longLayout_width(R8), DX
	MOVL         add+24(FP), AX
	VPBROADCASTD AX, Z7
	MOVQ         $(const_Rows/32), CX

	// This asks for the tile that follows, as unpackAVX does.
	IMUL3Q $(const_Rows/8), DX, R9
	ADDQ   DX, DX
	LEAQ   (R9)(DX*1), R10

loop:
	PREFETCHT1 512(SI)(R9*1)
	PREFETCHT1 512(SI)(R10*1)
	UNPACK(0)
	UNPACK(64)
	ADDQ       $128, DI
	DECQ       CX
	JNZ        loop
	VZEROUPPER
	RET

// FILTER is the loop of a kernel that narrows the mask at DI by the codes at SI, 64 at a time.
// TEST leaves the verdicts on sixteen codes in a mask register, and DX has the bits to flip.
#define FILTER(TEST) \
	MOVQ     $(const_Rows/64), CX \
loop:                             \
	TEST(0, K1)                   \
	TEST(64, K2)                  \
	TEST(128, K3)                 \
	TEST(192, K4)                 \
	KUNPCKWD K1, K2, K1           \
	KUNPCKWD K3, K4, K3           \
	KUNPCKDQ K1, K3, K1           \
	KMOVQ    K1, AX               \
	XORQ     DX, AX               \
	ANDQ     AX, (DI)             \
	ADDQ     $8, DI               \
	ADDQ     $256, SI             \
	DECQ     CX                   \
	JNZ      loop                 \
	VZEROUPPER

// Z6 is -lo and Z7 is hi-lo. The comparison is "at most".
#define WITHIN(offset, k) \
	VPADDD  offset(SI), Z6, Z0 \
	VPCMPUD $2, Z7, Z0, k

TEXT ·within512(SB), NOSPLIT, $0-25
	MOVQ         m+0(FP), DI
	MOVQ         codes+8(FP), SI
	MOVL         lo+16(FP), AX
	NEGL         AX
	VPBROADCASTD AX, Z6
	ADDL         hi+20(FP), AX
	VPBROADCASTD AX, Z7
	MOVBQZX      outside+24(FP), DX
	NEGQ         DX
	FILTER(WITHIN)
	RET

// Z6 is 1, and Z7 is the set.
#define FEW(offset, k) \
	VMOVDQU32 offset(SI), Z0 \
	VPSRLD    $5, Z0, Z1     \
	VPERMD    Z7, Z1, Z1     \
	VPRORVD   Z0, Z1, Z1     \
	VPTESTMD  Z6, Z1, k

TEXT ·amongFew512(SB), NOSPLIT, $0-40
	MOVQ         m+0(FP), DI
	MOVQ         codes+8(FP), SI
	MOVQ         set_base+16(FP), BX
	VMOVDQU32    (BX), Z7
	MOVL         $1, AX
	VPBROADCASTD AX, Z6
	XORQ         DX, DX
	FILTER(FEW)
	RET

// COMPACT moves those of sixteen codes at SI that two bytes of the mask at BX have, to DI.
// Compressing straight to memory is far slower on some processors.
#define COMPACT(i) \
	MOVWLZX     (2*i)(BX), AX  \
	KMOVW       AX, K1         \
	VMOVDQU32   (64*i)(SI), Z0 \
	VPCOMPRESSD Z0, K1, Z0     \
	VMOVDQU32   Z0, (DI)       \
	POPCNTL     AX, AX         \
	LEAQ        (DI)(AX*4), DI

TEXT ·compact512(SB), NOSPLIT, $0-16
	MOVQ codes+0(FP), SI
	MOVQ m+8(FP), BX
	MOVQ SI, DI
	MOVQ $(const_Rows/64), CX

loop:
	COMPACT(0)
	COMPACT(1)
	COMPACT(2)
	COMPACT(3)
	ADDQ $8, BX
	ADDQ $256, SI
	DECQ CX
	JNZ  loop
	VZEROUPPER
	RET

TEXT ·combine512(SB), NOSPLIT, $0-44
	MOVQ         results+0(FP), DI
	MOVQ         codes+8(FP), SI
	MOVQ         base+16(FP), BX
	MOVQ         n+24(FP), CX
	MOVL         times+32(FP), AX
	VPBROADCASTD AX, Z5
	MOVL         add+36(FP), AX
	VPBROADCASTD AX, Z6
	MOVL         limit+40(FP), AX
	VPBROADCASTD AX, Z7
	XORQ         AX, AX

loop:
	VPMULLD   (SI)(AX*4), Z5, Z0
	VPADDD    (BX)(AX*4), Z0, Z0
	VPADDD    Z6, Z0, Z0
	VPMINUD   Z7, Z0, Z0
	VMOVDQU32 Z0, (DI)(AX*4)
	ADDQ      $16, AX
	CMPQ      AX, CX
	JLT       loop
	VZEROUPPER
	RET

// The table, of at most 32 entries, is held in Z5 and Z6.
TEXT ·translateFew512(SB), NOSPLIT, $0-40
	MOVQ         codes+0(FP), SI
	MOVQ         n+8(FP), CX
	MOVQ         table_base+16(FP), BX
	MOVQ         table_len+24(FP), DX
	MOVQ         $-1, AX
	BZHIQ        DX, AX, AX
	KMOVD        AX, K1
	KSHIFTRD     $16, K1, K2
	VMOVDQU32.Z  (BX), K1, Z5
	VMOVDQU32.Z  64(BX), K2, Z6
	DECQ         DX
	VPBROADCASTD DX, Z7
	XORQ         AX, AX

loop:
	VPMINUD   (SI)(AX*4), Z7, Z0
	VPERMI2D  Z6, Z5, Z0
	VMOVDQU32 Z0, (SI)(AX*4)
	ADDQ      $16, AX
	CMPQ      AX, CX
	JLT       loop
	VZEROUPPER
	RET
