/*
 * The registers that unwinding needs, as perf and DWARF number them, and how frames are linked. All
 * of it is constant.
 */
#pragma once

#include <stdbool.h>

#include "arch/arch.h"

#define REGISTERS_MAX 34
#define NO_REGISTER UINT8_MAX

/* A register is known by its index in `numbers`. */
struct register_map {
	enum arch arch;
	uint16_t elf_machine;
	uint64_t sample_mask; /* what to record in attr.sample_regs_user */
	uint64_t code_mask; /* the bits of a return address that are not its signature */
	uint8_t sp, pc, fp;
	uint8_t lr; /* NO_REGISTER where a call pushes its return address */
	uint8_t count;
	struct register_numbers {
		uint8_t perf, dwarf;
	} numbers[REGISTERS_MAX];
};

/* NULL for ARCH_UNKNOWN. */
const struct register_map *arch_registers(enum arch arch);
/* The index of a register, or NO_REGISTER. */
uint8_t register_from_dwarf(const struct register_map *map, uint64_t dwarf);
