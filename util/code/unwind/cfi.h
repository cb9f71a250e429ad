/*
 * A DSO's call frame information: for each instruction, how to recover the caller's registers.
 * Rows come from .eh_frame, .debug_frame or Go's table, or else from the instructions themselves.
 * They are read on first use and kept ready to run. No symbols are read. It borrows the DSO,
 * owns its rows, and is for one thread.
 */
#pragma once

#include "arch/registers.h"
#include "code/symbol/dso.h"
#include "code/unwind/cfi_row.h"
#include "code/unwind/machine_code.h"

struct cfi;

struct cfi *cfi_new(struct dso *dso, const struct register_map *registers);
void cfi_free(struct cfi *cfi);

/* Never NULL. With `is_return`, the row is for the call that returns to `file_offset`. */
const struct cfi_row *cfi_find(struct cfi *cfi, uint64_t file_offset, bool is_return);

/* Whether the DSO's instructions can be read. The rest finds nothing if they cannot. */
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
