/* Assembly for the self-test's workloads, on the architecture that pmt is built for. Any thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Without assembly, the compiler decides the loop's length and the other calls do nothing. */
#if defined(__x86_64__) || defined(__aarch64__) || defined(__powerpc64__)
#define HAS_ASM 1
#else
#define HAS_ASM 0
#endif

#define ASM_LOOP_INSTRUCTIONS 4

/* Runs `rounds` (at least 1) of ASM_LOOP_INSTRUCTIONS: one branch each, and no memory access. */
void asm_loop(uint64_t rounds);
/* Fills memory with instructions that return. Any address in it that 4 divides can be called. */
void asm_fill_returns(void *code, size_t size);
void asm_call(const void *code);
/* Removes the line that holds `address` from every data cache. */
void asm_evict(const void *address);
