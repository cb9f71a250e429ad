/*
 * jit STEP...: a runtime that does as it is told, with code in slots of 256 bytes.
 *
 *	open=MODE		opens its map, with "w" or "a"; otherwise a step does, with "a"
 *	line=SLOT,SLOTS,NAME	writes a line for that many slots, and flushes
 *	hold=SLOT,SLOTS,NAME	the same, but leaves it in the buffer; begin=... omits its end
 *	text=TEXT		writes TEXT and a newline, and flushes
 *	fill=COUNT		puts that many lines for other addresses into the buffer
 *	run=SLOT,MS,LABEL	spins there, and prints "PID START END LABEL", with monotonic times
 *	caller=SLOT		later runs are called from there
 *	fork ... exit		runs those steps in a child, and waits for it
 *	exec, exec=PATH		runs the other steps in a new program
 *	read			waits until a profiler has read its map once more
 *	wait			prints "waiting", and reads a line
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "spin.h"

#define BASE 0x200000000UL
#define SLOT_BYTES 256UL
#define SLOTS 16

typedef void code(void *callee);

extern char __start_model[], __stop_model[];

static NOINLINE __attribute__((section("model"), used)) void spin_or_call(void *callee)
{
	volatile long turns = 20000;

	if (callee)
		((code *)callee)(NULL);
	while (!callee && turns)
		turns--;
	/* This keeps the frame pointer, and the call from becoming a jump. */
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
}

static FILE *map;
static char map_path[64];
static char *caller;

static char *slot(unsigned long number)
{
	return (char *)(BASE + number * SLOT_BYTES);
}

static void open_map(const char *mode)
{
	snprintf(map_path, sizeof(map_path), "/tmp/perf-%d.map", getpid());
	if (map)
		fclose(map);
	map = fopen(map_path, mode);
	if (!map)
		exit(1);
}

static FILE *the_map(void)
{
	if (!map)
		open_map("a");
	return map;
}

static void wait_for_event(int fd, unsigned mask)
{
	struct inotify_event event = { 0 };

	while (!(event.mask & mask)) {
		if (read(fd, &event, sizeof(event)) < 0)
			exit(1);
	}
}

static void wait_until_read(void)
{
	int fd = inotify_init();

	the_map();
	if (inotify_add_watch(fd, map_path, IN_OPEN | IN_CLOSE_NOWRITE) < 0)
		exit(1);
	alarm(100); /* the profiler may have died */
	wait_for_event(fd, IN_OPEN);
	wait_for_event(fd, IN_CLOSE_NOWRITE);
	alarm(0);
	close(fd);
}

static long long now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void run(char *where, long ms, const char *label)
{
	long long start_ns = now_ns(CLOCK_MONOTONIC);
	long long end_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;

	while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		((code *)(caller ? caller : where))(caller ? where : NULL);
	printf("%d %lld %lld %s\n", getpid(), start_ns, now_ns(CLOCK_MONOTONIC), label);
}

static void take_step(const char *verb, char *text)
{
	char *rest = text;
	unsigned long first = strtoul(rest, &rest, 10);
	unsigned long second = *rest ? strtoul(rest + 1, &rest, 10) : 0;

	rest += *rest == ',';
	if (!strcmp(verb, "open")) {
		open_map(text);
	} else if (!strcmp(verb, "run")) {
		run(slot(first), (long)second, rest);
	} else if (!strcmp(verb, "caller")) {
		caller = slot(first);
	} else if (!strcmp(verb, "text")) {
		fprintf(the_map(), "%s\n", text);
	} else if (!strcmp(verb, "fill")) {
		for (unsigned long i = 0; i < first; i++)
			fprintf(the_map(), "%p 100 filler::function_%lu\n", slot(SLOTS + i), i);
	} else {
		fprintf(the_map(), "%p %lx %s%s", slot(first), second * SLOT_BYTES, rest,
			strcmp(verb, "begin") ? "\n" : "");
	}
	if (!strcmp(verb, "line") || !strcmp(verb, "begin") || !strcmp(verb, "text"))
		fflush(map);
}

/* Returns the step after which this process goes on. */
static char **fork_child(char **step)
{
	fflush(NULL);
	if (!fork()) {
		if (map)
			fclose(map);
		map = NULL;
		return step;
	}
	wait(NULL);
	for (int depth = 1; depth && step[1];) {
		step++;
		depth += !strcmp(*step, "fork") - !strcmp(*step, "exit");
	}
	return step;
}

int main(int argc, char **argv)
{
	if (argc < 2 || mmap(slot(0), SLOTS * SLOT_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		return 1;
	for (int i = 0; i < SLOTS; i++)
		memcpy(slot(i), __start_model, __stop_model - __start_model);
	__builtin___clear_cache(slot(0), slot(SLOTS));
	for (char **step = argv + 1; *step && strcmp(*step, "exit") != 0; step++) {
		char *text = strchr(*step, '=');

		if (!strncmp(*step, "exec", 4)) {
			fflush(NULL);
			*step = text ? text + 1 : argv[0];
			return execv(*step, step);
		}
		if (text) {
			*text = '\0';
			take_step(*step, text + 1);
		} else if (!strcmp(*step, "fork")) {
			step = fork_child(step);
		} else if (!strcmp(*step, "read")) {
			wait_until_read();
		} else {
			puts("waiting");
			fflush(stdout);
			while (getchar() > '\n')
				;
		}
	}
	return 0;
}
