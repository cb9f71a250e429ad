/* The inline assembly of the self-test's workloads, for x86-64, Arm64 and POWER. */
#include "arch/asm.h"

#include <string.h>

#if defined(__x86_64__)
#define LOOP "1: add $1, %1; add $1, %1; sub $1, %0; jnz 1b"
#define EVICT "clflush (%0)"
#define RETURNS 0xc3c3c3c3
#elif defined(__aarch64__)
#define LOOP "1: add %1, %1, #1; add %1, %1, #1; subs %0, %0, #1; b.ne 1b"
#define EVICT "dc civac, %0"
#define RETURNS 0xd65f03c0
#elif defined(__powerpc64__)
#define LOOP "1: add %1, %1, %0; add %1, %1, %0; addic. %0, %0, -1; bne 1b"
#define EVICT "dcbf 0, %0"
#define RETURNS 0x4e800020
#else
#define EVICT ""
#define RETURNS 0
#endif

void asm_loop(uint64_t rounds)
{
	uint64_t sum = 0;

#if defined(__powerpc64__)
	__asm__ volatile(LOOP : "+r"(rounds), "+r"(sum) : : "cr0", "xer");
#elif HAS_ASM
	__asm__ volatile(LOOP : "+r"(rounds), "+r"(sum) : : "cc");
#else
	while (rounds--)
		__asm__ volatile("" : "+r"(sum));
#endif
}

void asm_fill_returns(void *code, size_t size)
{
	uint32_t *words = code;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = RETURNS;
	__builtin___clear_cache(code, (char *)code + size);
}

/* The sanitizer would look for a signature before the code. */
__attribute__((no_sanitize("undefined"))) void asm_call(const void *code)
{
#if defined(__powerpc64__)
	/* A pointer to a function may point to a descriptor here. */
	__asm__ volatile("mtctr %0; bctrl" : : "r"(code) : "ctr", "lr");
#else
	void (*function)(void);

	memcpy(&function, &code, sizeof(function));
	if (HAS_ASM)
		function();
#endif
}

void asm_evict(const void *address)
{
	__asm__ volatile(EVICT : : "r"(address) : "memory");
}
