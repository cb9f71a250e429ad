/*
 * tableless direct|pointer|copy MILLISECONDS: main calls outer, which calls middle by pointer,
 * which calls each function of bare.S: directly, by pointer, or in a copy in anonymous memory.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define NO_TAIL_CALL __asm__ volatile("")
/* clang-format off */
#define CALLED(X) X(frameless) X(pushes) X(clobbers) X(stale) X(stale_frameless) X(realigns) \
	X(edges) X(tail_calls) X(calls_on) X(opaque)
/* clang-format on */

typedef void bare_function(void (*callee)(void), void *old_return_address);

#define DECLARE(name) bare_function name;
CALLED(DECLARE)
bare_function tail_called;
extern char bare_start[], bare_end[];

static void *old_return_address;
static char *base;

static NOINLINE void note_return_address(void)
{
	old_return_address = __builtin_return_address(0);
}

static NOINLINE void bystander(void)
{
	void (*volatile note)(void) = note_return_address;

	note();
	NO_TAIL_CALL;
}

static NOINLINE void leaf(void)
{
	for (volatile int i = 0; i < 100000; i++)
		;
}

static char *place_of(bare_function *function)
{
	return base + ((char *)function - bare_start);
}

static NOINLINE void middle(void)
{
#define CALL(name)                                                           \
	if (base)                                                            \
		((bare_function *)place_of(name))(leaf, old_return_address); \
	else                                                                 \
		name(leaf, old_return_address);
	CALLED(CALL)
	NO_TAIL_CALL;
}

static NOINLINE void outer(void)
{
	void (*volatile callee)(void) = middle;

	callee();
	NO_TAIL_CALL;
}

static void copy_code(void)
{
	size_t size = bare_end - bare_start;
	char path[64];

	base = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0);
	memcpy(base, bare_start, size);
	__builtin___clear_cache(base, base + size);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	puts(path);
	fflush(stdout);

	FILE *map = fopen(path, "w");
	const struct {
		const char *name;
		bare_function *function;
	} names[] = {
#define NAME(name) { #name, name },
		CALLED(NAME) NAME(tail_called)
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		char *start = place_of(names[i].function), *end = base + size;

		for (size_t j = 0; j < sizeof(names) / sizeof(*names); j++) {
			if (place_of(names[j].function) > start &&
			    place_of(names[j].function) < end)
				end = place_of(names[j].function);
		}
		fprintf(map, "%lx %tx %s\n", (unsigned long)start, end - start, names[i].name);
	}
	fclose(map);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	bystander();
	if (strcmp(argv[1], "pointer") == 0)
		base = bare_start;
	if (strcmp(argv[1], "copy") == 0)
		copy_code();
	while (clock() < atol(argv[2]) * (CLOCKS_PER_SEC / 1000))
		outer();
	return 0;
}
