/*
 * A module's call frame information: for each instruction, how to recover the caller's registers.
 * Rows come from .eh_frame or .debug_frame, are read on first use and kept ready to run. No
 * symbols are read. It borrows the module, owns its rows, and is for one thread.
 */
#pragma once

#include "arch/registers.h"
#include "symbol/module.h"

struct cfi;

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
	CFI_OUTERMOST, /* a thread starts here */
	CFI_STUB, /* it has no rules, and leaves the stack as the call did */
	CFI_CLONE, /* just after x86-64's clone: outermost in the child, a stub in the parent */
	CFI_SIGRETURN, /* arm64's signal trampoline, which has no rules */
	CFI_LINKED, /* Go's: every frame is linked, and a null frame pointer is the end */
	CFI_ABSENT, /* a frame pointer is the only hope */
	CFI_UNREADABLE, /* the file is gone or changed, or its rules make no sense */
};

/* The CFA, or canonical frame address, is the stack pointer as it was before the call. */
struct cfi_row {
	enum cfi_kind kind;
	bool is_signal_frame; /* the "caller" was interrupted, and its ip is exact */
	uint8_t saved_count;
	struct cfi_rule cfa, return_address;
	const struct cfi_rule *saved; /* the other registers keep their values */
};

struct cfi *cfi_new(struct module *module, const struct register_map *registers);
void cfi_free(struct cfi *cfi);

/* Never NULL. */
const struct cfi_row *cfi_find(struct cfi *cfi, uint64_t file_offset);
/* True only if the call that returns to `file_offset` is known to enter code with rules. */
bool cfi_callee_has_rules(struct cfi *cfi, uint64_t file_offset);
