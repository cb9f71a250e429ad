// More modes for main.go, which call C and are called back.
package main

/*
#include <pthread.h>

extern void calledBack(void);

static __attribute__((noinline)) void c_leaf(void)
{
	for (volatile int i = 0; i < 2000000; i++)
		;
}

static __attribute__((noinline)) int c_middle(void)
{
	c_leaf();
	__asm__ volatile("");
	return 1;
}

static __attribute__((noinline)) void c_clobbers(void)
{
#ifdef __x86_64__
	__asm__ volatile("push %%rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset rbp, 0\n"
			 "mov $2000000, %%ebp; 1: dec %%ebp; jnz 1b\n"
			 "pop %%rbp; .cfi_adjust_cfa_offset -8; .cfi_restore rbp" ::: "cc");
#endif
}

static __attribute__((noinline)) void *c_calls_back(void *unused)
{
	calledBack();
	__asm__ volatile("");
	return unused;
}

static void c_starts_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, c_calls_back, NULL);
	pthread_join(thread, NULL);
}
*/
import "C"

//go:noinline
func callsC() { C.c_middle() }

//go:noinline
func callsClobberingC() { C.c_clobbers() }

//go:noinline
func isCalledBack() { C.c_calls_back(nil) }

//export calledBack
func calledBack() { callsLeaf() }

func init() {
	modes["c"] = callsC
	modes["clobber"] = callsClobberingC
	modes["callback"] = isCalledBack
	modes["thread"] = func() { C.c_starts_thread() }
}
