/* The unwind rules for one instruction: how to recover the caller's registers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CFI_INFERRED_RULES_MAX 11

/* One DW_OP_*. All that add an offset to a register are DW_OP_bregx, by the register's index. */
struct cfi_operation {
	uint8_t code, source;
	uint64_t operand;
};

/* Gives a value, or with `in_memory` the address of one. */
struct cfi_rule {
	enum __attribute__((packed)) { CFI_FROM_CFA, CFI_FROM_REGISTER, CFI_FROM_EXPRESSION } from;
	bool in_memory;
	uint8_t source, target; /* indexes into the register map */
	uint32_t operation_count;
	union {
		int64_t offset;
		const struct cfi_operation *operations;
	};
};

enum cfi_kind {
	CFI_RULES,
	CFI_INFERRED, /* it has rules, but from its instructions and not from a table */
	CFI_GO,
	CFI_OUTERMOST, /* a thread starts here */
	CFI_STUB, /* it has no rules, and leaves the stack as the call did */
	CFI_CLONE, /* just after x86-64's clone: outermost in the child, a stub in the parent */
	CFI_SIGRETURN, /* a signal trampoline, known by its bytes */
	CFI_LINKED, /* Go without a known table: every frame is linked, and a null frame pointer is
		       the end */
	CFI_ABSENT, /* a frame pointer is the only hope */
	CFI_UNREADABLE, /* the file is gone or changed, or its rules make no sense */
};

/* The functions of Go's runtime that do not simply return to their callers. */
enum go_role {
	GO_PLAIN,
	GO_SWITCH, /* it may call on another stack, as systemstack and asmcgocall do */
	GO_MORESTACK,
	GO_YIELD, /* it gives up the goroutine that called it */
	GO_C_ENTRY, /* crosscall2, which since Go 1.21 links a second frame with no return address
		     */
	GO_CALLBACK, /* C enters it on the thread's stack, and it calls on a goroutine's */
	GO_LEFT_STACK, /* systemstack_switch, which stands on a goroutine's stack for a GO_SWITCH */
	GO_INJECTED, /* a signal handler made it look called by an interrupted instruction */
	GO_CLONE,
};

/* The CFA, or canonical frame address, is the stack pointer as it was before the call. */
struct cfi_row {
	enum cfi_kind kind;
	bool is_signal_frame; /* the "caller" was interrupted, and its ip is exact */
	uint8_t saved_count;
	enum go_role go_role;
	uint32_t go_frame_size; /* without a return address that a call pushed */
	struct cfi_rule cfa, return_address;
	const struct cfi_rule *saved; /* the other registers keep their values */
};
