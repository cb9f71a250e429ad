/*
 * The registers of one frame, and the ways to step from it to its caller's. All reads stay within
 * the copy of the stack, which it borrows. For this folder only.
 */
#pragma once

#include "code/unwind/cfi.h"
#include "data/record.h"

#define WORD UINT64_C(8)

struct frame_state {
	const struct register_map *map;
	uint64_t values[REGISTERS_MAX];
	uint64_t known; /* a bit for each of the values */
	bool interrupted; /* by the sample or a signal: the pc is not a return address */
	struct cursor stack;
	uint64_t stack_address;
};

enum step {
	STEP_DONE,
	STEP_PAST_COPY, /* it needs a word that was not copied */
	STEP_FAILED,
};

static inline bool frame_knows(const struct frame_state *frame, uint8_t index)
{
	return index < REGISTERS_MAX && frame->known >> index & 1;
}

static inline void frame_set(struct frame_state *frame, uint8_t index, uint64_t value)
{
	frame->values[index] = value;
	frame->known |= UINT64_C(1) << index;
}

static inline enum step frame_read(const struct frame_state *frame, uint64_t address,
				   uint64_t *value)
{
	uint64_t offset = address - frame->stack_address;

	if (offset >= frame->stack.left || frame->stack.left - offset < sizeof(*value))
		return STEP_PAST_COPY;
	memcpy(value, frame->stack.at + offset, sizeof(*value));
	if (frame->stack.swap)
		*value = bswap_64(*value);
	return STEP_DONE;
}

/* Each makes the frame its caller's, or else leaves it as it was. */
enum step frame_step_by_rules(struct frame_state *frame, const struct cfi_row *row);
enum step frame_step_by_pointer(struct frame_state *frame);
enum step frame_step_out_of_stub(struct frame_state *frame);
enum step frame_step_out_of_signal(struct frame_state *frame);

/* The last part of a step. */
void frame_enter_caller(struct frame_state *frame, uint64_t return_address, bool interrupted);

/* Whether by this row the frame pointer points to the caller's, followed by the return address. */
bool row_keeps_frame_pointer(const struct cfi_row *row, const struct register_map *map);
/* False if the registers show that the frame pointer is not that of this frame. */
bool frame_may_be_linked(const struct frame_state *frame, const struct cfi_row *row);

/* `cfa` is NULL while the CFA itself is computed. */
enum step expression_evaluate(const struct frame_state *frame, const struct cfi_rule *rule,
			      const uint64_t *cfa, uint64_t *value);
