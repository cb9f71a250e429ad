/* The perf and DWARF register numbers of x86-64, Arm64 and POWER. */
#include "arch/registers.h"

#include <elf.h>
#include <stddef.h>

/* Four registers, from `n` on, that perf and DWARF number alike. */
/* clang-format off */
#define ALIKE(n) { n, n }, { (n) + 1, (n) + 1 }, { (n) + 2, (n) + 2 }, { (n) + 3, (n) + 3 }
/* clang-format on */
#define ALIKE_32 ALIKE(0), ALIKE(4), ALIKE(8), ALIKE(12), ALIKE(16), ALIKE(20), ALIKE(24), ALIKE(28)

static const struct register_map x86_64 = {
	.arch = ARCH_X86_64,
	.elf_machine = EM_X86_64,
	.sample_mask = 0xff01ff,
	.code_mask = UINT64_MAX,
	.sp = 7,
	.pc = 16,
	.fp = 6,
	.lr = NO_REGISTER,
	.count = 17,
	/* ax, dx, cx, bx, si, di, bp, sp, r8 to r15, ip */
	.numbers = { { 0, 0 },
		     { 3, 1 },
		     { 2, 2 },
		     { 1, 3 },
		     { 4, 4 },
		     { 5, 5 },
		     { 6, 6 },
		     { 7, 7 },
		     { 16, 8 },
		     { 17, 9 },
		     { 18, 10 },
		     { 19, 11 },
		     { 20, 12 },
		     { 21, 13 },
		     { 22, 14 },
		     { 23, 15 },
		     { 8, 16 } },
};

static const struct register_map arm64 = {
	.arch = ARCH_ARM64,
	.elf_machine = EM_AARCH64,
	.sample_mask = 0x1ffffffff,
	.code_mask = 0xffffffffffff,
	.sp = 31,
	.pc = 32,
	.fp = 29,
	.lr = 30,
	.count = 33,
	.numbers = { ALIKE_32, { 32, NO_REGISTER } },
};

/* POWER links its frames through the stack pointer. */
static const struct register_map powerpc = {
	.arch = ARCH_POWERPC,
	.elf_machine = EM_PPC64,
	.sample_mask = 0x11ffffffff,
	.code_mask = UINT64_MAX,
	.sp = 1,
	.pc = 32,
	.fp = 1,
	.lr = 33,
	.count = 34,
	.numbers = { ALIKE_32, { 32, NO_REGISTER }, { 36, 65 } },
};

const struct register_map *arch_registers(enum arch arch)
{
	static const struct register_map *const maps[] = {
		[ARCH_UNKNOWN] = NULL,
		[ARCH_X86_64] = &x86_64,
		[ARCH_ARM64] = &arm64,
		[ARCH_POWERPC] = &powerpc,
	};

	return maps[arch];
}

uint8_t register_from_dwarf(const struct register_map *map, uint64_t dwarf)
{
	for (uint8_t i = 0; i < map->count && dwarf != NO_REGISTER; i++) {
		if (map->numbers[i].dwarf == dwarf)
			return i;
	}
	return NO_REGISTER;
}
