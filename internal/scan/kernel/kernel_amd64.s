#include "go_asm.h"
#include "textflag.h"

// SPREAD copies the low word of AX to every lane of a vector.
#define SPREAD(x, y) \
	VMOVD        AX, x \
	VPBROADCASTD x, y

// UNPACK reads eight values at SI, which take DX bytes, and whose second half starts at byte BX.
#define UNPACK(offset) \
	VMOVDQU     (SI), X0               \
	VINSERTI128 $1, (SI)(BX*1), Y0, Y0 \
	VPSHUFB     Y4, Y0, Y0             \
	VPSRLVD     Y5, Y0, Y0             \
	VPAND       Y6, Y0, Y0             \
	VPADDD      Y7, Y0, Y0             \
	VMOVDQU     Y0, offset(DI)         \
	ADDQ        DX, SI

TEXT ·unpackAVX(SB), NOSPLIT, $0-28
	MOVQ         codes+0(FP), DI
	MOVQ         packed+8(FP), SI
	MOVQ         l+16(FP), R8
	VMOVDQU      layout_bytes(R8), Y4
	VMOVDQU      layout_shifts(R8), Y5
	VPBROADCASTD layout_mask(R8), Y6
	MOVQ         layout_half(R8), BX
	MOVQ         layout_width(R8), DX
	MOVL         add+24(FP), AX
	SPREAD(X7, Y7)
	MOVQ         $(const_Rows/32), CX

	// The processor's own prefetcher stops at each page's end, so this asks for the tile that follows.
	IMUL3Q $(const_Rows/8), DX, R9
	LEAQ   (R9)(DX*2), R10

loop:
	PREFETCHT1 512(SI)(R9*1)
	PREFETCHT1 512(SI)(R10*1)
	UNPACK(0)
	UNPACK(32)
	UNPACK(64)
	UNPACK(96)
	ADDQ       $128, DI
	DECQ       CX
	JNZ        loop
	VZEROUPPER
	RET

DATA order<>+0(SB)/8, $0x0703060205010400
GLOBL order<>(SB), RODATA|NOPTR, $8

// FILTER is the loop of a kernel that narrows the mask at DI by the codes at SI, 32 at a time.
// TEST leaves the verdicts on eight codes in a vector's signs, and DX has the bits to flip.
#define FILTER(TEST) \
	VPMOVZXBD order<>(SB), Y15     \
	MOVQ      $(const_Rows/32), CX \
loop:                              \
	CMPL      (DI), $0             \
	JEQ       next                 \
	TEST(0, Y0)                    \
	TEST(32, Y1)                   \
	TEST(64, Y2)                   \
	TEST(96, Y3)                   \
	VPACKSSDW Y1, Y0, Y0           \
	VPACKSSDW Y3, Y2, Y2           \
	VPACKSSWB Y2, Y0, Y0           \
	VPERMD    Y0, Y15, Y0          \
	VPMOVMSKB Y0, AX               \
	XORL      DX, AX               \
	ANDL      AX, (DI)             \
next:                              \
	ADDQ      $4, DI               \
	ADDQ      $128, SI             \
	DECQ      CX                   \
	JNZ       loop                 \
	VZEROUPPER

// Y6 is -lo and Y7 is hi-lo.
#define WITHIN(offset, y) \
	VPADDD   offset(SI), Y6, y \
	VPMINUD  Y7, y, Y4         \
	VPCMPEQD Y4, y, y

TEXT ·withinAVX(SB), NOSPLIT, $0-25
	MOVQ    m+0(FP), DI
	MOVQ    codes+8(FP), SI
	MOVL    lo+16(FP), AX
	NEGL    AX
	SPREAD(X6, Y6)
	ADDL    hi+20(FP), AX
	SPREAD(X7, Y7)
	MOVBLZX outside+24(FP), DX
	NEGL    DX
	FILTER(WITHIN)
	RET

// Y6 is 31, and Y7 and Y8 are the set.
#define FEW(offset, y) \
	VMOVDQU   offset(SI), Y4 \
	VPSRLD    $5, Y4, Y5     \
	VPERMD    Y7, Y5, y      \
	VPERMD    Y8, Y5, Y9     \
	VPSLLD    $23, Y4, Y5    \
	VBLENDVPS Y5, Y9, y, y   \
	VPANDN    Y6, Y4, Y4     \
	VPSLLVD   Y4, y, y

TEXT ·amongFewAVX(SB), NOSPLIT, $0-40
	MOVQ    m+0(FP), DI
	MOVQ    codes+8(FP), SI
	MOVQ    set_base+16(FP), BX
	VMOVDQU (BX), Y7
	VMOVDQU 32(BX), Y8
	MOVL    $31, AX
	SPREAD(X6, Y6)
	XORL    DX, DX
	FILTER(FEW)
	RET

// Y6 is 31, and Y7 numbers the last 32 bits of the set at BX.
#define AMONG(offset, y) \
	VMOVDQU    offset(SI), Y4    \
	VPSRLD     $5, Y4, Y5        \
	VPMINUD    Y7, Y5, Y5        \
	VPCMPEQD   Y8, Y8, Y8        \
	VPXOR      y, y, y           \
	VPGATHERDD Y8, (BX)(Y5*4), y \
	VPANDN     Y6, Y4, Y4        \
	VPSLLVD    Y4, y, y

TEXT ·amongAVX(SB), NOSPLIT, $0-40
	MOVQ m+0(FP), DI
	MOVQ codes+8(FP), SI
	MOVQ set_base+16(FP), BX
	MOVQ set_len+24(FP), AX
	LEAQ -1(AX)(AX*1), AX
	SPREAD(X7, Y7)
	MOVL $31, AX
	SPREAD(X6, Y6)
	XORL DX, DX
	FILTER(AMONG)
	RET

DATA powers<>+0(SB)/8, $0x8040201008040201
GLOBL powers<>(SB), RODATA|NOPTR, $8

TEXT ·blankAVX(SB), NOSPLIT, $0-16
	MOVQ      codes+0(FP), DI
	MOVQ      m+8(FP), SI
	VPMOVZXBD powers<>(SB), Y7
	XORQ      CX, CX

loop:
	VPBROADCASTB (SI)(CX*1), Y0
	VPAND        Y7, Y0, Y0
	VPCMPEQD     Y7, Y0, Y0
	VPANDN       (DI), Y0, Y0
	VMOVDQU      Y0, (DI)
	ADDQ         $32, DI
	INCQ         CX
	CMPQ         CX, $(const_Rows/8)
	JNE          loop
	VZEROUPPER
	RET

// COMPACT moves those of eight codes at SI that a byte of the mask at BX has, to DI.
#define COMPACT(i) \
	MOVBLZX   i(BX), AX          \
	VPMOVZXBD (DX)(AX*8), Y0     \
	VPERMD    (32*i)(SI), Y0, Y0 \
	VMOVDQU   Y0, (DI)           \
	POPCNTL   AX, AX             \
	LEAQ      (DI)(AX*4), DI

TEXT ·compactAVX(SB), NOSPLIT, $0-16
	MOVQ codes+0(FP), SI
	MOVQ m+8(FP), BX
	MOVQ SI, DI
	LEAQ ·fronts(SB), DX
	MOVQ $(const_Rows/32), CX

loop:
	COMPACT(0)
	COMPACT(1)
	COMPACT(2)
	COMPACT(3)
	ADDQ $4, BX
	ADDQ $128, SI
	DECQ CX
	JNZ  loop
	VZEROUPPER
	RET

// EACH is the loop of a kernel over CX values, so many at a time. STEP handles those from number AX on.
#define EACH(STEP, lanes) \
	XORQ AX, AX     \
loop:               \
	STEP            \
	ADDQ $lanes, AX \
	CMPQ AX, CX     \
	JLT  loop       \
	VZEROUPPER

#define COMBINE \
	VPMULLD (SI)(AX*4), Y5, Y0 \
	VPADDD  (BX)(AX*4), Y0, Y0 \
	VPADDD  Y6, Y0, Y0         \
	VPMINUD Y7, Y0, Y0         \
	VMOVDQU Y0, (DI)(AX*4)

TEXT ·combineAVX(SB), NOSPLIT, $0-44
	MOVQ results+0(FP), DI
	MOVQ codes+8(FP), SI
	MOVQ base+16(FP), BX
	MOVQ n+24(FP), CX
	MOVL times+32(FP), AX
	SPREAD(X5, Y5)
	MOVL add+36(FP), AX
	SPREAD(X6, Y6)
	MOVL limit+40(FP), AX
	SPREAD(X7, Y7)
	EACH(COMBINE, 8)
	RET

// The look-ups load each entry by itself. On many processors that beats a vector gather, and on some by far.
#define CLAMP \
	VPMINUD (SI)(AX*4), Y7, Y0 \
	VMOVDQU Y0, (SI)(AX*4)

#define TRANSLATE_ONE(i) \
	MOVL (4*i)(SI), DX  \
	MOVL (BX)(DX*4), DX \
	MOVL DX, (4*i)(SI)

#define GATHER_ONE(i) \
	MOVL (4*i)(SI), DX  \
	MOVQ (BX)(DX*8), DX \
	MOVQ DX, (8*i)(DI)

#define EIGHT(ONE) ONE(0); ONE(1); ONE(2); ONE(3); ONE(4); ONE(5); ONE(6); ONE(7)

TEXT ·translateAVX(SB), NOSPLIT, $0-40
	MOVQ codes+0(FP), SI
	MOVQ n+8(FP), CX
	MOVQ table_base+16(FP), BX
	MOVQ table_len+24(FP), AX
	DECQ AX
	SPREAD(X7, Y7)
	EACH(CLAMP, 8)

entries:
	EIGHT(TRANSLATE_ONE)
	ADDQ $32, SI
	SUBQ $8, CX
	JGT  entries
	RET

TEXT ·gatherAVX(SB), NOSPLIT, $0-48
	MOVQ numbers+0(FP), DI
	MOVQ codes+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ table_base+24(FP), BX
	MOVQ table_len+32(FP), AX
	DECQ AX
	SPREAD(X7, Y7)
	EACH(CLAMP, 8)

entries:
	EIGHT(GATHER_ONE)
	ADDQ $32, SI
	ADDQ $64, DI
	SUBQ $8, CX
	JGT  entries
	RET

#define SCALE \
	VCVTDQ2PD (SI)(AX*4), Y0 \
	VMULPD    Y6, Y0, Y0     \
	VADDPD    Y7, Y0, Y0     \
	VMOVUPD   Y0, (DI)(AX*8)

TEXT ·scaleAVX(SB), NOSPLIT, $0-40
	MOVQ         numbers+0(FP), DI
	MOVQ         codes+8(FP), SI
	MOVQ         n+16(FP), CX
	VBROADCASTSD times+24(FP), Y6
	VBROADCASTSD add+32(FP), Y7
	EACH(SCALE, 4)
	RET

// Adding 1.5 * 2⁵², which is Y7, leaves a whole number in the low bits of the sum.
#define WHOLE \
	VADDPD  (SI)(AX*8), Y7, Y0 \
	VPSUBQ  Y7, Y0, Y0         \
	VMOVDQU Y0, (DI)(AX*8)

TEXT ·wholeAVX(SB), NOSPLIT, $0-24
	MOVQ         integers+0(FP), DI
	MOVQ         numbers+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         $0x4338000000000000, AX
	VMOVQ        AX, X7
	VPBROADCASTQ X7, Y7
	EACH(WHOLE, 4)
	RET

#define APPLY(OP) \
	VMOVUPD (DI)(AX*8), Y0     \
	OP      (SI)(AX*8), Y0, Y0 \
	VMOVUPD Y0, (DI)(AX*8)

TEXT ·addAVX(SB), NOSPLIT, $0-24
	MOVQ a+0(FP), DI
	MOVQ b+8(FP), SI
	MOVQ n+16(FP), CX
	EACH(APPLY(VADDPD), 4)
	RET

TEXT ·subtractAVX(SB), NOSPLIT, $0-24
	MOVQ a+0(FP), DI
	MOVQ b+8(FP), SI
	MOVQ n+16(FP), CX
	EACH(APPLY(VSUBPD), 4)
	RET

TEXT ·multiplyAVX(SB), NOSPLIT, $0-24
	MOVQ a+0(FP), DI
	MOVQ b+8(FP), SI
	MOVQ n+16(FP), CX
	EACH(APPLY(VMULPD), 4)
	RET

TEXT ·divideAVX(SB), NOSPLIT, $0-24
	MOVQ a+0(FP), DI
	MOVQ b+8(FP), SI
	MOVQ n+16(FP), CX
	EACH(APPLY(VDIVPD), 4)
	RET

// BEYOND shifts into R8 a bit for each of four values that is out of range. Y6 is -lo and Y7 is hi-lo,
// each with its sign flipped, since the comparison is signed.
#define BEYOND(offset) \
	VPADDQ    offset(SI), Y6, Y0 \
	VPCMPGTQ  Y7, Y0, Y0         \
	VMOVMSKPD Y0, AX             \
	ORQ       AX, R8             \
	RORQ      $4, R8

TEXT ·withinWideAVX(SB), NOSPLIT, $0-32
	MOVQ         m+0(FP), DI
	MOVQ         w+8(FP), SI
	MOVQ         lo+16(FP), AX
	NEGQ         AX
	BTCQ         $63, AX
	VMOVQ        AX, X6
	VPBROADCASTQ X6, Y6
	ADDQ         hi+24(FP), AX
	VMOVQ        AX, X7
	VPBROADCASTQ X7, Y7
	MOVQ         $(const_Rows/64), CX

word:
	XORQ R8, R8
	LEAQ 512(SI), DX
	CMPQ (DI), $0
	JEQ  next

sixteen:
	PREFETCHT1 4096(SI)
	PREFETCHT1 4160(SI)
	BEYOND(0)
	BEYOND(32)
	BEYOND(64)
	BEYOND(96)
	ADDQ       $128, SI
	CMPQ       SI, DX
	JNE        sixteen
	NOTQ       R8
	ANDQ       R8, (DI)

next:
	MOVQ DX, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  word
	VZEROUPPER
	RET

#define SHIFT \
	PREFETCHT1 4096(SI)(AX*8)     \
	VPADDQ     (SI)(AX*8), Y7, Y0 \
	VMOVDQU    Y0, (DI)(AX*8)

TEXT ·unpackWideAVX(SB), NOSPLIT, $0-24
	MOVQ         numbers+0(FP), DI
	MOVQ         w+8(FP), SI
	VPBROADCASTQ add+16(FP), Y7
	MOVQ         $const_Rows, CX
	EACH(SHIFT, 4)
	RET

// Y7 is zero.
#define FLOATS \
	VMOVDQU  (SI)(AX*8), Y0 \
	VPCMPGTQ Y0, Y7, Y1     \
	VPSRLQ   $1, Y1, Y1     \
	VPXOR    Y1, Y0, Y0     \
	VMOVDQU  Y0, (DI)(AX*8)

TEXT ·floatsAVX(SB), NOSPLIT, $0-24
	MOVQ  numbers+0(FP), DI
	MOVQ  ordinals+8(FP), SI
	MOVQ  n+16(FP), CX
	VPXOR Y7, Y7, Y7
	EACH(FLOATS, 4)
	RET

#define WIDEN \
	VPMOVZXDQ (SI)(AX*4), Y0 \
	VPMULUDQ  Y6, Y0, Y0     \
	VPADDQ    Y7, Y0, Y0     \
	VMOVDQU   Y0, (DI)(AX*8)

TEXT ·widenAVX(SB), NOSPLIT, $0-40
	MOVQ         numbers+0(FP), DI
	MOVQ         codes+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVL         times+24(FP), AX
	SPREAD(X6, Y6)
	VPBROADCASTQ add+32(FP), Y7
	EACH(WIDEN, 4)
	RET

// COMPACT_WIDE is COMPACT for four integers, and the low four bits of R8.
#define COMPACT_WIDE(i) \
	MOVL      R8, AX             \
	SHRL      $4, R8             \
	ANDL      $15, AX            \
	VPMOVZXBD (DX)(AX*8), Y0     \
	VPERMD    (32*i)(SI), Y0, Y0 \
	VMOVDQU   Y0, (DI)           \
	POPCNTL   AX, AX             \
	LEAQ      (DI)(AX*8), DI

TEXT ·compactWideAVX(SB), NOSPLIT, $0-16
	MOVQ numbers+0(FP), SI
	MOVQ m+8(FP), BX
	MOVQ SI, DI
	LEAQ ·wideFronts(SB), DX
	MOVQ $(const_Rows/32), CX

loop:
	MOVL (BX), R8
	EIGHT(COMPACT_WIDE)
	ADDQ $4, BX
	ADDQ $256, SI
	DECQ CX
	JNZ  loop
	VZEROUPPER
	RET

// Y4 is 2⁵², whose low bits take a whole number, and Y5 is that less first, as integers.
#define PERIODS \
	VPADDQ      (SI)(AX*8), Y5, Y0 \
	VSUBPD      Y4, Y0, Y0         \
	VADDPD      Y6, Y0, Y0         \
	VMULPD      Y7, Y0, Y0         \
	VCVTTPD2DQY Y0, X0             \
	VMOVDQU     X0, (DI)(AX*4)

TEXT ·periodsAVX(SB), NOSPLIT, $0-48
	MOVQ         codes+0(FP), DI
	MOVQ         times+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         $0x4330000000000000, AX
	VMOVQ        AX, X4
	VPBROADCASTQ X4, Y4
	VPBROADCASTQ first+24(FP), Y5
	VPSUBQ       Y5, Y4, Y5
	VBROADCASTSD add+32(FP), Y6
	VBROADCASTSD inverse+40(FP), Y7
	EACH(PERIODS, 4)
	RET
