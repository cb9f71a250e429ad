/*
 * What one instruction does to the flow of control and to the registers that a stack is unwound
 * with. Registers are indexes into the architecture's register map. Any thread may call these.
 */
#pragma once

#include "arch/registers.h"
#include "base/cursor.h"

enum flow {
	FLOW_STOP, /* a trap, or bytes that are not an instruction */
	FLOW_NEXT,
	FLOW_BRANCH, /* to the target or to the next instruction */
	FLOW_JUMP,
	FLOW_JUMP_BY_GOT, /* to another function, as from the PLT */
	FLOW_JUMP_INDIRECT,
	FLOW_CALL,
	FLOW_CALL_INDIRECT,
	FLOW_RETURN,
};

struct move {
	enum move_kind {
		MOVE_ADD, /* reg = base + offset */
		MOVE_LOAD, /* reg = the word at base + offset */
		MOVE_STORE, /* the reverse */
	} kind;
	uint8_t reg, base; /* NO_REGISTER has no known value, and keeps none */
	int32_t offset;
};

struct decoded {
	enum flow flow;
	uint8_t size, move_count;
	uint16_t released_bytes; /* the operand of x86's `ret` */
	uint64_t target; /* an offset in the same code, perhaps out of its bounds */
	struct move moves[3]; /* in order */
};

static inline void decoded_add(struct decoded *decoded, enum move_kind kind, uint8_t reg,
			       uint8_t base, int32_t offset)
{
	decoded->moves[decoded->move_count++] = (struct move){ kind, reg, base, offset };
}

static inline void decoded_clobber(struct decoded *decoded, uint8_t reg)
{
	decoded_add(decoded, MOVE_ADD, reg, NO_REGISTER, 0);
}

struct decoded machine_code_decode_x86(struct cursor code, uint64_t offset);
struct decoded machine_code_decode_arm64(struct cursor code, uint64_t offset);

/* On other architectures every instruction is FLOW_STOP. */
struct decoded machine_code_decode(enum arch arch, struct cursor code, uint64_t offset);
/* The call that returns to `offset`, or else FLOW_STOP. */
struct decoded machine_code_call_before(enum arch arch, struct cursor code, uint64_t offset);
/* Counts the direct calls of `target` in a function, and stores where the last one returns to. */
unsigned machine_code_find_calls(enum arch arch, struct cursor code, uint64_t start, uint64_t size,
				 uint64_t target, uint64_t *return_offset);
