/*
 * Functions without unwind tables, for tableless.c. Each spins, or calls its argument. They hold no
 * addresses but relative ones to each other, so a copy of them all runs too.
 */
#define FUNCTION(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name

	.text
	.globl bare_start, bare_end
bare_start:

#ifdef __x86_64__
#define SPIN mov $300000, %ecx; 1: dec %ecx; jnz 1b

FUNCTION(frameless) SPIN; ret; END(frameless)

FUNCTION(pushes)
	push %rbx; push %r12; sub $40, %rsp
	xor %ebx, %ebx; SPIN
	add $40, %rsp; pop %r12; pop %rbx; ret
END(pushes)

FUNCTION(clobbers)
	push %rbp; mov $300000, %ebp
1:	dec %ebp; jnz 1b
	pop %rbp; ret
END(clobbers)

/* Its frame starts with a word that was a return address. */
FUNCTION(stale)
	push %rbp; mov %rsp, %rbp; push %rsi
	SPIN
	leave; ret
END(stale)

/* The same without a frame. */
FUNCTION(stale_frameless) push %rsi; SPIN; pop %rsi; ret; END(stale_frameless)

FUNCTION(realigns)
	push %rbp; mov %rsp, %rbp; push %rbx; and $-64, %rsp; sub $64, %rsp
	SPIN
	lea -8(%rbp), %rsp; pop %rbx; pop %rbp; ret
END(realigns)

/* It spins before its prologue and after its epilogue. */
FUNCTION(edges)
	SPIN; push %rbp
	SPIN; mov %rsp, %rbp; pop %rbp
	SPIN; ret
END(edges)

FUNCTION(tail_calls) push %rbx; SPIN; pop %rbx; jmp 2f; END(tail_calls)
FUNCTION(tail_called) 2: SPIN; ret; END(tail_called)

FUNCTION(calls_on) sub $8, %rsp; call *%rdi; add $8, %rsp; ret; END(calls_on)

/* Only running it shows where it returns. */
FUNCTION(opaque)
	SPIN
	lea 2f(%rip), %rax; jmp *%rax
2:	ret
END(opaque)

#else
#define SPIN mov x9, 0x50000; 1: subs x9, x9, 1; b.ne 1b

FUNCTION(frameless) SPIN; ret; END(frameless)

FUNCTION(pushes)
	stp x19, x20, [sp, -48]!
	mov x19, 0; SPIN
	ldp x19, x20, [sp], 48; ret
END(pushes)

FUNCTION(clobbers)
	stp x29, x30, [sp, -16]!
	mov x29, 0; mov x30, 0; SPIN
	ldp x29, x30, [sp], 16; ret
END(clobbers)

FUNCTION(stale)
	stp x29, x30, [sp, -16]!; mov x29, sp
	mov x30, x1; SPIN
	ldp x29, x30, [sp], 16; ret
END(stale)

FUNCTION(stale_frameless) mov x10, x30; mov x30, x1; SPIN; mov x30, x10; ret; END(stale_frameless)

FUNCTION(realigns)
	stp x29, x30, [sp, -16]!; mov x29, sp
	sub x10, sp, 64; and sp, x10, -64; SPIN
	mov sp, x29; ldp x29, x30, [sp], 16; ret
END(realigns)

FUNCTION(edges)
	SPIN; stp x29, x30, [sp, -16]!
	SPIN; mov x29, sp; ldp x29, x30, [sp], 16
	SPIN; ret
END(edges)

FUNCTION(tail_calls) sub sp, sp, 16; SPIN; add sp, sp, 16; b 2f; END(tail_calls)
FUNCTION(tail_called) 2: SPIN; ret; END(tail_called)

FUNCTION(calls_on) str x30, [sp, -16]!; blr x0; ldr x30, [sp], 16; ret; END(calls_on)

FUNCTION(opaque)
	SPIN
	adr x10, 2f; br x10
2:	ret
END(opaque)
#endif

bare_end:
	.section .note.GNU-stack, "", %progbits
