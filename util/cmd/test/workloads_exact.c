/* The steps whose counts are known, each with the margin that a busy machine needs. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "arch/asm.h"
#include "base/clock.h"
#include "cmd/test/workload_steps.h"
#include "pmu/host/affinity.h"
#include "pmu/host/privilege.h"

#define LOOP_ROUNDS 5000000
#define FRESH_PAGES 1000
#define FILE_PAGES 50
#define SLEEPS 20
#define MOVES 10
/* Faults, switches and moves that may fall between the counter's start and the step's. */
#define STRAYS 5
#define STRAY_NS (500 * NS_PER_US)

static struct expected_range give_or_take_strays(int64_t expected)
{
	return (struct expected_range){ expected, expected, expected + expected / 50 + STRAYS };
}

/* Interrupts add a little: 0.4% on an emulated POWER8, even to a count of user mode. */
static void run_loop(struct step_state *state, int64_t per_round)
{
	int64_t expected = LOOP_ROUNDS * per_round;

	asm_loop(LOOP_ROUNDS);
	if (HAS_ASM)
		state->range = (struct expected_range){ expected, expected - expected / 200,
							expected + expected / 50 };
}

void step_count_instructions(struct step_state *state)
{
	run_loop(state, ASM_LOOP_INSTRUCTIONS);
}

void step_count_branches(struct step_state *state)
{
	run_loop(state, 1);
}

/* The perf clocks include what interrupts and a hypervisor take, and the thread's may not. */
void step_spend_time(struct step_state *state)
{
	uint64_t start_ns = clock_now_ns();
	uint64_t before_ns = clock_thread_ns();

	asm_loop(LOOP_ROUNDS);

	int64_t spent_ns = (int64_t)(clock_thread_ns() - before_ns);
	int64_t most_ns = (int64_t)(clock_now_ns() - start_ns + STRAY_NS);

	state->range = (struct expected_range){ spent_ns, spent_ns - spent_ns / 20,
						most_ns + most_ns / 20 };
}

static struct rusage usage_so_far(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	return usage;
}

/* A sleep may end without a switch, and preemption adds some, so rusage gives the count. */
void step_sleep(struct step_state *state)
{
	struct rusage before = usage_so_far();

	for (int i = 0; i < SLEEPS; i++)
		nanosleep(&(struct timespec){ .tv_nsec = 50 * NS_PER_US }, NULL);

	struct rusage after = usage_so_far();

	state->range = give_or_take_strays(after.ru_nvcsw - before.ru_nvcsw + after.ru_nivcsw -
					   before.ru_nivcsw);
}

/*
 * Reads each page of a new mapping of `fd`, or of anonymous memory if that is -1. A sanitizer's
 * shadow memory would add faults of its own.
 */
__attribute__((no_sanitize("address"))) static bool touch_pages(int fd, size_t count)
{
	size_t step = page_bytes(), size = count * step;
	void *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd,
			   0);

	if (pages == MAP_FAILED)
		return false;
	/* Huge pages and read-ahead would serve many pages in one fault. */
	madvise(pages, size, fd < 0 ? MADV_NOHUGEPAGE : MADV_RANDOM);
	for (size_t offset = 0; offset < size; offset += step)
		(void)((volatile char *)pages)[offset];
	munmap(pages, size);
	return true;
}

void step_touch_fresh_pages(struct step_state *state)
{
	if (touch_pages(-1, FRESH_PAGES))
		state->range = give_or_take_strays(FRESH_PAGES);
	else
		state->error = "there is no memory for the workload";
}

/* A new sparse file has no page in the cache, and takes no room on the disk. */
static bool faults_in_folder(const char *folder)
{
	OWNED_FD int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	long before = usage_so_far().ru_majflt;

	return fd >= 0 && ftruncate(fd, FILE_PAGES * page_bytes()) == 0 &&
	       touch_pages(fd, FILE_PAGES) && usage_so_far().ru_majflt > before;
}

/* Some file systems read several pages for one fault, so rusage gives the count. */
void step_touch_uncached_file(struct step_state *state)
{
	const char *const folders[] = { getenv("TMPDIR"), "/var/tmp", "/tmp", "." };
	long before = usage_so_far().ru_majflt;

	if (limit_read(RLIMIT_FSIZE).soft < FILE_PAGES * page_bytes()) {
		state->error =
			"the file size limit (ulimit -f) leaves no room for a file to fault in";
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		if (folders[i] && faults_in_folder(folders[i])) {
			state->range = give_or_take_strays(usage_so_far().ru_majflt - before);
			return;
		}
	}
	state->error =
		"none of $TMPDIR, /var/tmp, /tmp and the current folder is writable and on a disk";
}

/* Moves to the next allowed CPU, in a circle. */
static bool move_on(const cpu_set_t *allowed, size_t size)
{
	cpu_set_t only[AFFINITY_CPUS_MAX / CPU_SETSIZE] = { 0 };
	int cpu = sched_getcpu();

	do
		cpu = (cpu + 1) % AFFINITY_CPUS_MAX;
	while (!CPU_ISSET_S(cpu, size, allowed));
	CPU_SET_S(cpu, size, only);
	return sched_setaffinity(0, size, only) == 0;
}

void step_change_cpu(struct step_state *state)
{
	cpu_set_t allowed[AFFINITY_CPUS_MAX / CPU_SETSIZE];
	int moves = 0;

	if (sched_getaffinity(0, sizeof(allowed), allowed) == 0) {
		if (CPU_COUNT_S(sizeof(allowed), allowed) < 2) {
			state->error = "this process may run on only one CPU";
			return;
		}
		while (moves < MOVES && move_on(allowed, sizeof(allowed)))
			moves++;
		sched_setaffinity(0, sizeof(allowed), allowed);
	}
	if (moves)
		state->range = give_or_take_strays(moves);
	else
		state->error = "this process may not choose its CPU";
}
