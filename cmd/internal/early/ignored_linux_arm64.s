//go:build !cgo

#include "textflag.h"

DATA _cgo_sigaction(SB)/8, $note<>(SB)
GLOBL _cgo_sigaction(SB), NOPTR, $8

// int note(int signal, const sigaction *new, sigaction *old), with C's calling convention.
TEXT note<>(SB), NOSPLIT|NOFRAME, $0
	CBNZ R1, decline
	MOVD $·inherited(SB), R2
	ADD  R0<<5, R2, R2
	MOVD $8, R3   // the size of a signal set
	MOVD $134, R8 // rt_sigaction
	SVC

decline:
	MOVD $22, R0 // EINVAL
	RET
