/*
 * A module's call frame information: for each instruction, how to recover the caller's registers.
 * Rows come from .eh_frame, .debug_frame or Go's table, or else from the instructions themselves.
 * They are read on first use and kept ready to run. No symbols are read. It borrows the module,
 * owns its rows, and is for one thread.
 */
#pragma once

#include "arch/registers.h"
#include "code/symbol/dso.h"
#include "code/symbol/machine_code.h"

#define CFI_INFERRED_RULES_MAX 11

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

struct cfi *cfi_new(struct dso *dso, const struct register_map *registers);
void cfi_free(struct cfi *cfi);

/* Never NULL. With `is_return`, the row is for the call that returns to `file_offset`. */
const struct cfi_row *cfi_find(struct cfi *cfi, uint64_t file_offset, bool is_return);

/* Whether the module's instructions can be read. The rest finds nothing if they cannot. */
bool cfi_has_code(const struct cfi *cfi);
/* The call that returns to `file_offset`, or else FLOW_STOP. */
struct decoded cfi_call_before(const struct cfi *cfi, uint64_t file_offset);
/* True only if the call that returns to `file_offset` enters x86 code with a table and a frame. */
bool cfi_callee_has_rules(struct cfi *cfi, uint64_t file_offset);
/* Whether a table describes the function at `file_offset`, and it does more than jump on. */
bool cfi_is_described(struct cfi *cfi, uint64_t file_offset);
/* Where the function that holds `file_offset` starts, by the tables, or else 0. */
uint64_t cfi_function_start(struct cfi *cfi, uint64_t file_offset);
/* The same for the function in whose source the Go closure at `file_offset` stands. */
uint64_t cfi_closure_parent(const struct cfi *cfi, uint64_t file_offset);
/*
 * A return address for a call of `callee` in the function that holds `caller`, or 0 if it has no
 * such call. If it has several, the address only names the function.
 */
uint64_t cfi_find_call(struct cfi *cfi, uint64_t caller, uint64_t callee);
/* Whether the function at `start` holds `target`, or may go there by a tail call. */
bool cfi_may_jump_to(struct cfi *cfi, uint64_t start, uint64_t target);
