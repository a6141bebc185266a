//go:build !cgo

#include "textflag.h"

DATA _cgo_sigaction(SB)/8, $note<>(SB)
GLOBL _cgo_sigaction(SB), NOPTR, $8

// int note(int signal, const sigaction *new, sigaction *old), with C's calling convention.
TEXT note<>(SB), NOSPLIT|NOFRAME, $0
	TESTQ SI, SI
	JNZ   decline
	MOVQ  DI, AX
	SHLQ  $5, AX
	LEAQ  ·inherited(SB), DX
	ADDQ  AX, DX
	MOVQ  $8, R10  // the size of a signal set
	MOVQ  $13, AX  // rt_sigaction
	SYSCALL

decline:
	MOVL $22, AX // EINVAL
	RET
