/* Decodes what an x86-64 instruction does to control flow and to the stack. */
#include <endian.h>

#include "code/unwind/machine_code.h"

#define LONGEST_INSTRUCTION 15
#define RBP 6
#define RSP 7
/* Opcodes of the second map are numbered from here, and those that only need a size after it. */
#define TWO_BYTE 0x100
#define OTHER_OPCODE 0x200

/*
 * What follows each opcode: '.' nothing, 'm' a ModRM byte, 'b', 'w' and 'd' an immediate of 1, 2 or
 * 4 bytes, 'z' one of the operand size up to 4, 'v' up to 8, 'o' an address, 'B' and 'Z' a ModRM
 * byte and then 'b' or 'z'. 'p' is a prefix, 'r' a REX prefix, and at 'x' a program does not go on.
 */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
				     "mmmmbzxxmmmmbzxx"
				     "mmmmbzpxmmmmbzpx"
				     "mmmmbzpxmmmmbzpx"
				     "rrrrrrrrrrrrrrrr"
				     "................"
				     "xxxmppppzZbB...."
				     "bbbbbbbbbbbbbbbb"
				     "BZxBmmmmmmmmmmmm"
				     "..........x....."
				     "oooo....bz......"
				     "bbbbbbbbvvvvvvvv"
				     "BBw.xxBZx.xxxbxx"
				     "mmmmxxx.mmmmmmmm"
				     "bbbbbbbbddxb...."
				     "pxppx.mm......mm";
static const char two_byte_forms[] = "mmmmx..x..xxxm.B"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmxxxxmmmmmmmm"
				     "......x.mxBxxxxx"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "BBBBmmm.mmxxmmmm"
				     "dddddddddddddddd"
				     "mmmmmmmmmmmmmmmm"
				     "xx.mBmxxxx.mBmmm"
				     "mmmmmmmmmxBmmmmm"
				     "mmBmBBBm........"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmx";

enum rex { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

struct fields {
	unsigned opcode;
	uint8_t rex;
	bool short_operand, short_address;
	uint8_t extension; /* ModRM's middle field, where it is part of the opcode */
	uint8_t reg, rm; /* `rm` is NO_REGISTER if that operand is in memory */
	uint8_t base; /* of that memory, or NO_REGISTER unless it is just base + displacement */
	bool is_rip_relative;
	int32_t displacement, immediate;
};

/* From an instruction's numbering to DWARF's. */
static uint8_t register_index(unsigned low_bits, bool is_extended)
{
	static const uint8_t indexes[] = { 0, 2, 1, 3, RSP, RBP, 4, 5 };

	return is_extended ? 8 + (low_bits & 7) : indexes[low_bits & 7];
}

/* Takes a VEX or EVEX prefix and the opcode after it, and returns its form. */
static char read_vector_opcode(struct cursor *c, uint8_t prefix)
{
	uint8_t first = cursor_u8(c), map = prefix == 0xc5 ? 1 : first & 7;

	cursor_bytes(c, prefix == 0xc5 ? 0 : prefix == 0xc4 ? 1 : 2);

	char form = two_byte_forms[cursor_u8(c)];

	if (map == 3 || (map == 1 && form == 'B'))
		return 'B';
	return map == 1 && form == '.' ? '.' : 'm';
}

static char read_opcode(struct cursor *c, struct fields *f)
{
	uint8_t byte = cursor_u8(c);

	for (; one_byte_forms[byte] == 'p' || one_byte_forms[byte] == 'r'; byte = cursor_u8(c)) {
		f->rex = one_byte_forms[byte] == 'r' ? byte : 0;
		f->short_operand |= byte == 0x66;
		f->short_address |= byte == 0x67;
	}
	f->short_operand &= !(f->rex & REX_W);
	if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
		f->opcode = OTHER_OPCODE;
		return read_vector_opcode(c, byte);
	}
	f->opcode = byte;
	if (byte != 0x0f)
		return one_byte_forms[byte];
	byte = cursor_u8(c);
	f->opcode = TWO_BYTE + byte;
	if (byte == 0x38 || byte == 0x3a)
		cursor_u8(c);
	return two_byte_forms[byte];
}

static void read_modrm(struct cursor *c, struct fields *f)
{
	uint8_t byte = cursor_u8(c), mode = byte >> 6, base = byte & 7;
	bool has_sib = base == 4, has_index = false;

	f->extension = byte >> 3 & 7;
	f->reg = register_index(f->extension, f->rex & REX_R);
	if (mode == 3) {
		f->rm = register_index(base, f->rex & REX_B);
		return;
	}
	if (has_sib) {
		byte = cursor_u8(c);
		base = byte & 7;
		has_index = (byte >> 3 & 7) != 4 || f->rex & REX_X;
	}

	bool has_base = mode || base != 5;

	f->is_rip_relative = !has_base && !has_sib;
	if (has_base && !has_index && !f->short_address)
		f->base = register_index(base, f->rex & REX_B);
	if (mode == 1)
		f->displacement = (int8_t)cursor_u8(c); /* NOLINT(bugprone-signed-char-misuse) */
	else if (mode == 2 || !has_base)
		f->displacement = (int32_t)cursor_u32(c);
}

static void read_operands(struct cursor *c, char form, struct fields *f)
{
	if (form == 'm' || form == 'B' || form == 'Z')
		read_modrm(c, f);
	/* In these two groups only `test` has an immediate. */
	if ((f->opcode | 1) == 0xf7 && f->extension < 2)
		form = f->opcode & 1 ? 'z' : 'b';
	if (form == 'b' || form == 'B')
		f->immediate = (int8_t)cursor_u8(c); /* NOLINT(bugprone-signed-char-misuse) */
	else if (form == 'o')
		cursor_bytes(c, f->short_address ? 4 : 8);
	else if (form == 'v' && f->rex & REX_W)
		cursor_bytes(c, 8);
	else if (form == 'w' || (f->short_operand && strchr("zZv", form)))
		f->immediate = cursor_u16(c);
	else if (strchr("dzZv", form))
		f->immediate = (int32_t)cursor_u32(c);
}

static enum flow flow_of(const struct fields *f)
{
	unsigned opcode = f->opcode;

	if (opcode >> 4 == 0x7 || opcode >> 2 == 0xe0 >> 2 || opcode >> 4 == (TWO_BYTE + 0x80) >> 4)
		return FLOW_BRANCH;
	if (opcode == 0xe9 || opcode == 0xeb)
		return FLOW_JUMP;
	if (opcode == 0xe8)
		return FLOW_CALL;
	if (opcode == 0xc2 || opcode == 0xc3)
		return FLOW_RETURN;
	if (opcode != 0xff || f->extension < 2 || f->extension == 6)
		return FLOW_NEXT;
	if (f->extension == 4)
		return f->is_rip_relative ? FLOW_JUMP_BY_GOT : FLOW_JUMP_INDIRECT;
	return f->extension == 2 ? FLOW_CALL_INDIRECT : FLOW_STOP;
}

static void push(struct decoded *decoded, uint8_t reg)
{
	decoded_add(decoded, MOVE_STORE, reg, RSP, -8);
	decoded_add(decoded, MOVE_ADD, RSP, RSP, -8);
}

static void pop(struct decoded *decoded, uint8_t reg)
{
	decoded_add(decoded, MOVE_ADD, RSP, RSP, 8);
	decoded_add(decoded, MOVE_LOAD, reg, RSP, -8);
}

static bool add_push_or_pop(const struct fields *f, struct decoded *decoded)
{
	unsigned opcode = f->opcode;

	if (opcode >> 3 == 0x50 >> 3) {
		push(decoded, register_index(opcode, f->rex & REX_B));
	} else if (opcode >> 3 == 0x58 >> 3) {
		pop(decoded, register_index(opcode, f->rex & REX_B));
	} else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
		   (opcode == 0xff && f->extension == 6)) {
		push(decoded, f->rm);
	} else if (opcode == 0x8f || opcode == 0x9d) {
		pop(decoded, f->rm);
	} else if (opcode == 0xc9) { /* leave */
		decoded_add(decoded, MOVE_ADD, RSP, RBP, 0);
		pop(decoded, RBP);
	}
	return decoded->move_count;
}

/* mov and lea, and the addition of a constant. */
static bool add_word_move(const struct fields *f, struct decoded *decoded)
{
	bool in_memory = f->rm == NO_REGISTER;
	bool has_constant = (f->opcode | 2) == 0x83 && f->immediate != INT32_MIN;

	if (!(f->rex & REX_W))
		return false;
	if (f->opcode == 0x89 && in_memory)
		decoded_add(decoded, MOVE_STORE, f->reg, f->base, f->displacement);
	else if (f->opcode == 0x89)
		decoded_add(decoded, MOVE_ADD, f->rm, f->reg, 0);
	else if (f->opcode == 0x8b && in_memory)
		decoded_add(decoded, MOVE_LOAD, f->reg, f->base, f->displacement);
	else if (f->opcode == 0x8b)
		decoded_add(decoded, MOVE_ADD, f->reg, f->rm, 0);
	else if (f->opcode == 0x8d)
		decoded_add(decoded, MOVE_ADD, f->reg, f->base, f->displacement);
	else if (has_constant && (f->extension == 0 || f->extension == 5))
		decoded_add(decoded, MOVE_ADD, f->rm, f->rm,
			    f->extension ? -f->immediate : f->immediate);
	return decoded->move_count;
}

/* Of the instructions that compute a value, the ones that might compute an address. */
static void add_clobbers(const struct fields *f, struct decoded *decoded)
{
	const unsigned compare = 7;
	unsigned opcode = f->opcode;
	bool is_arithmetic = opcode >> 3 < compare;

	if ((is_arithmetic && opcode % 8 == 1) || opcode == 0x87 || opcode == 0x89 ||
	    opcode == 0xc1 || opcode == 0xc7 || (opcode | 2) == 0xd3 ||
	    ((opcode | 2) == 0x83 && f->extension != compare) ||
	    (opcode == 0xf7 && f->extension / 2 == 1) || (opcode == 0xff && f->extension < 2))
		decoded_clobber(decoded, f->rm);
	if ((is_arithmetic && opcode % 8 == 3) || opcode == 0x63 || (opcode | 2) == 0x6b ||
	    opcode == 0x87 || opcode == 0x8b || opcode == 0x8d ||
	    opcode >> 4 == (TWO_BYTE + 0x40) >> 4)
		decoded_clobber(decoded, f->reg);
	if (opcode >> 3 == 0xb8 >> 3 || (opcode > 0x90 && opcode < 0x98))
		decoded_clobber(decoded, register_index(opcode, f->rex & REX_B));
	if ((is_arithmetic && opcode % 8 == 5) || (opcode > 0x90 && opcode < 0x98) ||
	    opcode == TWO_BYTE + 0x05)
		decoded_clobber(decoded, 0);
}

struct decoded machine_code_decode_x86(struct cursor code, uint64_t offset)
{
	struct fields f = { .rm = NO_REGISTER, .base = NO_REGISTER };
	struct decoded decoded = { FLOW_STOP };
	size_t left = code.left;

	code.swap = BYTE_ORDER != LITTLE_ENDIAN;
	cursor_bytes(&code, offset);

	char form = read_opcode(&code, &f);

	read_operands(&code, form, &f);
	if (code.failed || form == 'x' || left - code.left - offset > LONGEST_INSTRUCTION)
		return decoded;
	decoded.flow = flow_of(&f);
	decoded.size = left - code.left - offset;
	decoded.target = offset + decoded.size + (uint64_t)f.immediate;
	if (decoded.flow == FLOW_RETURN)
		decoded.released_bytes = f.immediate;
	else if (!add_push_or_pop(&f, &decoded) && !add_word_move(&f, &decoded))
		add_clobbers(&f, &decoded);
	return decoded;
}
