/* What C cannot say, for the architecture that pmt is built for. Any thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Elsewhere the loop's length is the compiler's choice, and the other calls do nothing. */
#if defined(__x86_64__) || defined(__aarch64__) || defined(__powerpc64__)
#define HAS_ASM 1
#else
#define HAS_ASM 0
#endif

#define ASM_LOOP_INSTRUCTIONS 4

/* Each round, of at least one, is that many instructions, one a branch, and touches no memory. */
void asm_loop(uint64_t rounds);
/* Fills memory with instructions that return. Any address in it that 4 divides can be called. */
void asm_fill_returns(void *code, size_t size);
void asm_call(const void *code);
/* Removes the line that holds `address` from every data cache. */
void asm_evict(const void *address);
