#include "go_asm.h"
#include "textflag.h"

// In each kernel SI points to a word of the mask, CX counts the words left, and BX
// and DX point to the codes and the numbers of that word's 64 rows.

// ADD puts a row into its slot, at DI. X7 holds (-0, 0) and Y6 (0, 0, 1, 0), so X1 becomes (-x, x), and Y0 (d², d, 1, 0).
#define ADD(code, number) \
	MOVWLZX  code, AX                             \
	SHLQ     $6, AX                               \
	VMOVDDUP number, X0                           \
	VXORPD   X7, X0, X1                           \
	VMAXPD   slot_minusLeast(DI)(AX*1), X1, X1    \
	VMOVUPD  X1, slot_minusLeast(DI)(AX*1)        \
	VSUBPD   slot_origin(DI)(AX*1), X0, X0        \
	VMULSD   X0, X0, X0                           \
	VORPD    Y6, Y0, Y0                           \
	VADDPD   slot_squares(DI)(AX*1), Y0, Y0       \
	VMOVUPD  Y0, slot_squares(DI)(AX*1)

// FETCH asks for four cache lines, a page ahead. The processor's own prefetcher stops at each page's end.
#define FETCH(offset, base) \
	PREFETCHT0 (4096+offset)(base)     \
	PREFETCHT0 (4096+offset+64)(base)  \
	PREFETCHT0 (4096+offset+128)(base) \
	PREFETCHT0 (4096+offset+192)(base)

TEXT ·accumulateAVX(SB), NOSPLIT, $0-48
	MOVQ  slots_base+0(FP), DI
	MOVQ  m+24(FP), SI
	MOVQ  codes+32(FP), BX
	MOVQ  numbers+40(FP), DX
	MOVQ  $const_tileWords, CX
	MOVQ  $0x8000000000000000, AX
	VMOVQ AX, X7
	MOVQ  $0x3FF0000000000000, AX
	VMOVQ AX, X6
	VPERMQ $0x45, Y6, Y6

word:
	MOVQ  (SI), R8
	TESTQ R8, R8
	JZ    next
	FETCH(0, DX)
	FETCH(256, DX)
	PREFETCHT0 1024(BX)
	PREFETCHT0 1088(BX)
	XORQ  R9, R9
	CMPQ  R8, $-1
	JEQ   full

some:
	TZCNTQ R8, R9
	ADD((BX)(R9*2), (DX)(R9*8))
	BLSRQ  R8, R8
	JNZ    some
	JMP    next

full:
	ADD(0(BX)(R9*2), 0(DX)(R9*8))
	ADD(2(BX)(R9*2), 8(DX)(R9*8))
	ADD(4(BX)(R9*2), 16(DX)(R9*8))
	ADD(6(BX)(R9*2), 24(DX)(R9*8))
	ADDQ $4, R9
	CMPQ R9, $64
	JNE  full

next:
	ADDQ $8, SI
	ADDQ $128, BX
	ADDQ $512, DX
	DECQ CX
	JNZ  word
	VZEROUPPER
	RET

TEXT ·countAVX(SB), NOSPLIT, $0-40
	MOVQ counts_base+0(FP), DI
	MOVQ m+24(FP), SI
	MOVQ codes+32(FP), BX
	MOVQ $const_tileWords, CX

word:
	MOVQ  (SI), R8
	TESTQ R8, R8
	JZ    next

some:
	TZCNTQ  R8, R9
	MOVWLZX (BX)(R9*2), AX
	INCL    (DI)(AX*4)
	BLSRQ   R8, R8
	JNZ     some

next:
	ADDQ $8, SI
	ADDQ $128, BX
	DECQ CX
	JNZ  word
	RET

// COMPARE turns four numbers into four bits of R8. Y6 is lo and Y7 is hi, and NaN fails both tests.
#define COMPARE(numbers) \
	VMOVUPD   numbers, Y0        \
	VCMPPD    $0x1d, Y6, Y0, Y1  \
	VCMPPD    $0x12, Y7, Y0, Y0  \
	VANDPD    Y0, Y1, Y0         \
	VMOVMSKPD Y0, AX             \
	ORQ       AX, R8             \
	RORQ      $4, R8

TEXT ·withinAVX(SB), NOSPLIT, $0-32
	MOVQ         m+0(FP), SI
	MOVQ         numbers+8(FP), DX
	VBROADCASTSD lo+16(FP), Y6
	VBROADCASTSD hi+24(FP), Y7
	MOVQ         $const_tileWords, CX

word:
	CMPQ (SI), $0
	JEQ  next
	FETCH(0, DX)
	FETCH(256, DX)
	XORQ R8, R8
	XORQ R9, R9

sixteen:
	COMPARE(0(DX)(R9*1))
	COMPARE(32(DX)(R9*1))
	COMPARE(64(DX)(R9*1))
	COMPARE(96(DX)(R9*1))
	ADDQ $128, R9
	CMPQ R9, $512
	JNE  sixteen
	ANDQ R8, (SI)

next:
	ADDQ $8, SI
	ADDQ $512, DX
	DECQ CX
	JNZ  word
	VZEROUPPER
	RET

// This one takes half a word at a time. Y7 is the table, Y6 has 1<<i in its byte i, and Y5 masks a nibble.
TEXT ·chooseFew(SB), NOSPLIT, $0-24
	MOVQ           m+0(FP), SI
	MOVQ           codes+8(FP), BX
	MOVQ           table+16(FP), AX
	VBROADCASTI128 (AX), Y7
	MOVQ           $0x8040201008040201, AX
	VMOVQ          AX, X6
	VPBROADCASTQ   X6, Y6
	MOVQ           $15, AX
	VMOVQ          AX, X5
	VPBROADCASTB   X5, Y5
	MOVQ           $(2*const_tileWords), CX

half:
	PREFETCHT0 4096(BX)
	VMOVDQU   (BX), Y0
	VPACKUSWB 32(BX), Y0, Y0
	VPERMQ    $0xd8, Y0, Y0
	VPSHUFB   Y0, Y7, Y1
	VPSRLW    $4, Y0, Y0
	VPAND     Y5, Y0, Y0
	VPSHUFB   Y0, Y6, Y0
	VPAND     Y0, Y1, Y1
	VPCMPEQB  Y0, Y1, Y1
	VPMOVMSKB Y1, AX
	ANDL      AX, (SI)
	ADDQ      $4, SI
	ADDQ      $64, BX
	DECQ      CX
	JNZ       half
	VZEROUPPER
	RET
