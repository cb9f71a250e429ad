/* Decodes what an arm64 instruction does to control flow and to the stack. */
#include <endian.h>

#include "code/unwind/machine_code.h"

#define INSTRUCTION_SIZE 4
#define LR 30
#define SP 31

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
	return word >> lowest & ((1U << count) - 1);
}

static int32_t signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
	uint32_t sign = 1U << (count - 1);

	return (int32_t)(bits(word, lowest, count) ^ sign) - (int32_t)sign;
}

/* Where number 31 is the zero register and not the stack pointer. */
static uint8_t data_register(uint32_t word, unsigned lowest)
{
	return bits(word, lowest, 5) == SP ? NO_REGISTER : bits(word, lowest, 5);
}

static enum flow flow_by_register(uint32_t word)
{
	uint32_t operation = bits(word, 21, 3), reg = bits(word, 5, 5);

	if (operation == 1)
		return FLOW_CALL_INDIRECT;
	/* The forms that check a signature name no register. */
	if (operation == 2 && (reg == LR || bits(word, 11, 1)))
		return FLOW_RETURN;
	return FLOW_JUMP_INDIRECT;
}

/* Stores the distance to the target, in instructions. */
static enum flow flow_of(uint32_t word, int32_t *distance)
{
	if (bits(word, 26, 5) == 0x05) { /* b, bl */
		*distance = signed_bits(word, 0, 26);
		return word >> 31 ? FLOW_CALL : FLOW_JUMP;
	}
	if (word >> 24 == 0x54 || bits(word, 26, 5) == 0x0d) { /* b.cond; cbz, cbnz, tbz, tbnz */
		*distance = signed_bits(word, 5, bits(word, 25, 1) ? 14 : 19);
		return FLOW_BRANCH;
	}
	if (word >> 25 == 0x6b)
		return flow_by_register(word);
	return word >> 16 == 0 || word >> 21 == 0x6a1 ? FLOW_STOP : FLOW_NEXT; /* udf, brk */
}

/* `second` is NO_REGISTER unless it moves a pair. */
static void add_transfer(struct decoded *decoded, uint32_t word, bool is_word, uint8_t second,
			 int32_t offset, unsigned indexing)
{
	enum { POST_INDEXED = 1, PRE_INDEXED = 3 };
	enum move_kind kind = bits(word, 22, 1) ? MOVE_LOAD : MOVE_STORE;
	uint8_t base = bits(word, 5, 5), source = is_word ? base : NO_REGISTER;
	int32_t first_offset = indexing == POST_INDEXED ? 0 : offset;

	if (!bits(word, 26, 1)) { /* not a vector register */
		decoded_add(decoded, kind, data_register(word, 0), source, first_offset);
		if (second != NO_REGISTER)
			decoded_add(decoded, kind, second, source, first_offset + 8);
	}
	if (indexing == POST_INDEXED || indexing == PRE_INDEXED)
		decoded_add(decoded, MOVE_ADD, base, base, offset);
}

static void add_load_or_store(struct decoded *decoded, uint32_t word)
{
	uint32_t size = word >> 30;

	if (bits(word, 27, 3) == 5) /* a pair */
		add_transfer(decoded, word, size == 2, data_register(word, 10),
			     signed_bits(word, 15, 7) *
				     (4 << (bits(word, 26, 1) ? size : size / 2)),
			     bits(word, 23, 2));
	else if (bits(word, 27, 3) == 7 && bits(word, 24, 1))
		add_transfer(decoded, word, size == 3 && !bits(word, 23, 1), NO_REGISTER,
			     (int32_t)bits(word, 10, 12) * 8, 0);
	else if (bits(word, 27, 3) == 7 && !bits(word, 21, 1))
		add_transfer(decoded, word, size == 3 && !bits(word, 23, 1), NO_REGISTER,
			     signed_bits(word, 12, 9), bits(word, 10, 2));
	else if (bits(word, 24, 6) >> 1 == 0x06 && bits(word, 23, 1)) /* ld1 or st1, post-indexed */
		decoded_clobber(decoded, bits(word, 5, 5));
}

static void add_computation(struct decoded *decoded, uint32_t word)
{
	/* add and sub of an extended register, and logic with a constant, may also write to sp. */
	bool writes_sp = (bits(word, 21, 9) & 0x1ff) == 0x59 ||
			 (bits(word, 23, 6) == 0x24 && bits(word, 29, 2) != 3);
	int32_t constant = (int32_t)bits(word, 10, 12) << 12 * bits(word, 22, 1);

	if ((word & 0xbf800000) == 0x91000000) /* add or sub of a constant */
		decoded_add(decoded, MOVE_ADD, bits(word, 0, 5), bits(word, 5, 5),
			    bits(word, 30, 1) ? -constant : constant);
	else if ((word & 0xffe0ffe0) == 0xaa0003e0) /* mov */
		decoded_add(decoded, MOVE_ADD, data_register(word, 0), data_register(word, 16), 0);
	else if (bits(word, 21, 8) != 0xd2) /* a conditional compare has flags in that place */
		decoded_clobber(decoded, writes_sp ? bits(word, 0, 5) : data_register(word, 0));
}

struct decoded machine_code_decode_arm64(struct cursor code, uint64_t offset)
{
	struct decoded decoded = { FLOW_STOP };
	int32_t distance = 0;

	code.swap = BYTE_ORDER != LITTLE_ENDIAN;
	cursor_bytes(&code, offset);

	uint32_t word = cursor_u32(&code);

	if (code.failed || offset % INSTRUCTION_SIZE)
		return decoded;
	decoded.flow = flow_of(word, &distance);
	decoded.size = INSTRUCTION_SIZE;
	decoded.target = offset + (uint64_t)distance * INSTRUCTION_SIZE;
	/* The ABI leaves x16 and x17 to the PLT and to tail calls. */
	if (decoded.flow == FLOW_JUMP_INDIRECT && (bits(word, 5, 5) | 1) == 17)
		decoded.flow = FLOW_JUMP_BY_GOT;
	if (bits(word, 27, 1) && !bits(word, 25, 1))
		add_load_or_store(&decoded, word);
	else if (bits(word, 26, 3) == 4 || bits(word, 25, 3) == 5)
		add_computation(&decoded, word);
	return decoded;
}
