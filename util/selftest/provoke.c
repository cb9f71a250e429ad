#include "selftest/provoke.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "base/clock.h"

#define STRING(number) #number
#define NUMBER(macro) STRING(macro)

#define FRESH_PAGES 1000
#define FILE_PAGES 50
#define SLEEPS 20
#define MOVES 10
#define MEMORY_MIB 32
#define MEMORY_WORDS (((size_t)MEMORY_MIB << 20) / sizeof(uint64_t))
#define WORDS_PER_LINE 8
#define ROUNDS 200000
#define CPU_LIMIT 8192

/* Marsaglia's xorshift: cheap, and beyond any predictor or prefetcher. */
static uint64_t next_random(uint64_t state)
{
	state ^= state << 13;
	state ^= state >> 7;
	return state ^ state << 17;
}

static const char *branch_at_random(struct workbench *bench)
{
	volatile uint64_t taken = 0; /* so that the branch cannot become a conditional move */
	uint64_t random = 1;

	(void)bench;
	for (int i = 0; i < ROUNDS; i++) {
		random = next_random(random);
		if (random & 1)
			taken++;
	}
	return NULL;
}

static void fill_memory(struct workbench *bench)
{
	if (bench->memory)
		return;
	bench->memory = xmalloc(MEMORY_WORDS * sizeof(uint64_t));
	memset(bench->memory, 1, MEMORY_WORDS * sizeof(uint64_t));
}

/* The sweep wakes the hardware's prefetchers, and the jumps defeat them. */
static const char *walk_memory(struct workbench *bench)
{
	volatile uint64_t *memory = bench->memory;
	uint64_t random = clock_now_ns() | 1;

	for (size_t i = 0; i < MEMORY_WORDS; i += WORDS_PER_LINE)
		(void)memory[i];
	for (int i = 0; i < ROUNDS; i++) {
		random = next_random(random);
		__builtin_prefetch(&bench->memory[(random >> 20) % MEMORY_WORDS]);
		memory[random % MEMORY_WORDS] = memory[(random >> 40) % MEMORY_WORDS];
	}
	return NULL;
}

static void sleep_briefly(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 50 * NS_PER_US }, NULL);
}

static const char *sleep_often(struct workbench *bench)
{
	(void)bench;
	for (int i = 0; i < SLEEPS; i++)
		sleep_briefly();
	return NULL;
}

/* These calls span many pages of libc, and each sleep lets other code evict them. */
static const char *run_scattered_code(struct workbench *bench)
{
	char text[64];
	double number = 1;
	struct tm date;

	(void)bench;
	for (time_t i = 0; i < SLEEPS; i++) {
		snprintf(text, sizeof(text), "%.17g", number / 3);
		number = strtod(text, NULL);
		strftime(text, sizeof(text), "%a %F %T", gmtime_r(&i, &date));
		sleep_briefly();
	}
	return NULL;
}

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

/*
 * Reads each page of a new mapping of `fd`, or of anonymous memory if that is -1. A sanitizer's
 * shadow memory would add faults of its own.
 */
__attribute__((no_sanitize("address"))) static bool touch_pages(int fd, size_t count)
{
	size_t step = page_size(), size = count * step;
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

static const char *touch_fresh_pages(struct workbench *bench)
{
	(void)bench;
	return touch_pages(-1, FRESH_PAGES) ? NULL : "there is no memory to map";
}

static long major_faults_so_far(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_majflt;
}

/* A new sparse file has no page in the cache, and takes no room on the disk. */
static bool faults_in_folder(const char *folder)
{
	OWNED_FD int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	long before = major_faults_so_far();

	return fd >= 0 && ftruncate(fd, FILE_PAGES * page_size()) == 0 &&
	       touch_pages(fd, FILE_PAGES) && major_faults_so_far() > before;
}

static const char *touch_uncached_file(struct workbench *bench)
{
	const char *const folders[] = { getenv("TMPDIR"), "/var/tmp", "/tmp", "." };
	struct rlimit limit;

	(void)bench;
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < FILE_PAGES * page_size())
		return "the file size limit (ulimit -f) leaves no room for a file to fault in";
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (folders[i] && faults_in_folder(folders[i]))
			return NULL;
	return "none of $TMPDIR, /var/tmp, /tmp and the current folder is writable and on a disk";
}

/* Moves to the next allowed CPU, in a circle. */
static bool move_on(const cpu_set_t *allowed, size_t size)
{
	cpu_set_t only[CPU_LIMIT / CPU_SETSIZE] = { 0 };
	int cpu = sched_getcpu();

	do
		cpu = (cpu + 1) % CPU_LIMIT;
	while (!CPU_ISSET_S(cpu, size, allowed));
	CPU_SET_S(cpu, size, only);
	return sched_setaffinity(0, size, only) == 0;
}

static const char *move_between_cpus(struct workbench *bench)
{
	static const char forbidden[] = "this process may not choose its CPU";
	cpu_set_t allowed[CPU_LIMIT / CPU_SETSIZE];
	int moves = 0;

	(void)bench;
	if (sched_getaffinity(0, sizeof(allowed), allowed) != 0)
		return forbidden;
	if (CPU_COUNT_S(sizeof(allowed), allowed) < 2)
		return "this process may run on only one CPU";
	while (moves < MOVES && move_on(allowed, sizeof(allowed)))
		moves++;
	sched_setaffinity(0, sizeof(allowed), allowed);
	return moves ? NULL : forbidden;
}

/* clang-format off */
static const struct provocation
	branches = { "branch at random", NULL, branch_at_random },
	data = { "walk " NUMBER(MEMORY_MIB) " MiB", fill_memory, walk_memory },
	code = { "run scattered code", NULL, run_scattered_code },
	fresh_pages = { "touch " NUMBER(FRESH_PAGES) " new pages", NULL, touch_fresh_pages },
	file_pages = { "touch " NUMBER(FILE_PAGES) " uncached pages", NULL, touch_uncached_file },
	sleeps = { "sleep " NUMBER(SLEEPS) " times", NULL, sleep_often },
	moves = { "change CPU " NUMBER(MOVES) " times", NULL, move_between_cpus };
/* clang-format on */

/* A cache event is picked by its cache alone. Events without a row get `branches`. */
static const struct {
	uint32_t type;
	uint64_t config;
	const struct provocation *provocation;
} choices[] = {
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, &data },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, &data },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, &fresh_pages },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, &fresh_pages },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, &file_pages },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, &sleeps },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, &moves },
	{ PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1D, &data },
	{ PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_LL, &data },
	{ PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_DTLB, &data },
	{ PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1I, &code },
	{ PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_ITLB, &code },
};

const struct provocation *provocation_for(const struct event *event)
{
	uint64_t mask = event->attr.type == PERF_TYPE_HW_CACHE ? UINT8_MAX : UINT32_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		if (choices[i].type == event->attr.type &&
		    choices[i].config == (event->attr.config & mask))
			return choices[i].provocation;
	return &branches;
}

void workbench_release(struct workbench *bench)
{
	free(take(&bench->memory));
}
