#include <sys/mman.h>

#include "base/file.h"
#include "base/str.h"
#include "cmd/simulate/dump.h"
#include "cmd/simulate/merge_dumps.h"
#include "cmd/simulate/valgrind.h"
#include "pmu/event/parse_events.h"
#include "unit.h"

#define HEADING(command)                                                 \
	"# callgrind format\nversion: 1\npid: 42\ncmd:  " command "\n"   \
	"part: 2\nthread: 3\n\n"                                         \
	"desc: Timerange: Basic block 70 - 90\n"                         \
	"desc: Trigger: --dump-before=fork\n\npositions: instr\n"        \
	"events: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw Bc Bcm Bi Bim\n" \
	"summary: 16 3\n\n"

#define BODY                                                                   \
	"ob=(2) /lib/libc.so.6\nfl=(1) ???\nfn=(1) f\n0x1000 1 2\n+16 2\n"     \
	"cob=(3) /bin/a b\ncfn=(2) main\ncalls=1 0x20 \n* 900 900\n-4 3 1\n\n" \
	"ob=(3)\nfn=(2)\n0x20 4 0 0 0 0 0 0 0 0 0 0 0 7\n"                     \
	"ob=(1) ???\n0x109000 6\n\n"

#define TOTALS "totals: 16 3 0 0 0 0 0 0 0 0 0 0 7\n"

static bool parses(const char *text, size_t size)
{
	SCOPED(dump) dump = { 0 };
	SCOPED(interner) objects = { 0 };
	/* Of the exact size, so that a sanitizer sees a read past the end. */
	OWNED_MEMORY char *copy = memcpy(xmalloc(size ? size : 1), text, size);
	struct error err;

	return dump_parse(&dump, copy, size, &objects, &err);
}

TEST(a_dump_gives_each_instruction_its_own_costs)
{
	static const char text[] = HEADING("./a x") BODY TOTALS;
	static const struct {
		const char *object;
		uint64_t elf_vaddr, fetches;
	} expected[] = {
		{ "/lib/libc.so.6", 0x1000, 1 },
		{ "/lib/libc.so.6", 0x1010, 2 },
		{ "/lib/libc.so.6", 0x100c, 3 },
		{ "/bin/a b", 0x20, 4 },
		{ "", 0x109000, 6 },
	};
	SCOPED(dump) dump = { 0 };
	SCOPED(interner) objects = { 0 };
	struct error err;

	assert_true(dump_parse(&dump, text, strlen(text), &objects, &err));
	assert_int_equal(dump.pid, 42);
	assert_int_equal(dump.thread, 3);
	assert_int_equal(dump.first_block, 70);
	assert_string_equal(dump.command, "./a x");
	assert_int_equal(valgrind_trigger(dump.trigger), TRIGGER_FORK);
	assert_string_equal(interner_get(&objects, dump.executable), "/bin/a b");
	assert_int_equal(dump.costs.of[COST_INDIRECT_MISSES], 7);
	assert_int_equal(dump.sites.len, ARRAY_SIZE(expected));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		const struct simulated_site *site = &dump.sites.at[i];

		assert_string_equal(interner_get(&objects, site->object), expected[i].object);
		assert_int_equal(site->elf_vaddr, expected[i].elf_vaddr);
		assert_int_equal(site->costs.of[COST_FETCHES], expected[i].fetches);
	}
}

TEST(a_command_may_look_like_a_dump)
{
	static const char text[] = HEADING("sh -c \npart: 1\n0x10 5\ntotals: 5") BODY TOTALS;

	assert_true(parses(text, strlen(text)));
}

TEST(a_damaged_dump_is_refused)
{
	static const char *const damaged[] = {
		HEADING("a") BODY "totals: 17 3 0 0 0 0 0 0 0 0 0 0 7\n",
		HEADING("a") BODY TOTALS "0x10 1\n",
		HEADING("a") "ob=(9)\ntotals: 0\n",
		HEADING("a") "calls=1 0x10\ntotals: 0\n",
		HEADING("a") "0x10 18446744073709551615\n+1 1\ntotals: 0\n",
		HEADING("a") "0x10 0 0 0 0 0 0 0 0 0 0 0 0 0 0\ntotals: 0\n",
		HEADING("a") "events: Ir\ntotals: 0\n",
		"pid: 1\ncmd: a\npart: 1\n0x10 1\ntotals: 1\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(damaged); i++)
		assert_false(parses(damaged[i], strlen(damaged[i])));
}

TEST(no_prefix_parses_and_no_byte_does_harm)
{
	char text[] = HEADING("a") BODY TOTALS;

	for (size_t i = 0; i < sizeof(text) - 1; i++) {
		char original = text[i];

		assert_false(parses(text, i));
		for (size_t j = 0; j < sizeof("\n (9*-\xff"); j++) {
			text[i] = "\n (9*-\xff"[j];
			parses(text, sizeof(text) - 1);
		}
		text[i] = original;
	}
}

TEST(a_path_too_long_for_a_record_is_refused)
{
	OWNED_MEMORY char *text = xasprintf(HEADING("a") "ob=(1) /%070000d\ntotals: 0\n", 0);

	assert_false(parses(text, strlen(text)));
}

/* Of a process that wrote this file twice, `padding` bytes longer than its text. */
static void assert_trouble(const char *text, off_t padding, const char *expected)
{
	OWNED_FD int fd = memfd_create("dump", MFD_CLOEXEC);
	OWNED_MEMORY char *path = xasprintf("/proc/self/fd/%d", fd);
	struct dump_process process = { 42, .dumps = { (const char *[]){ path, path }, 2 },
					.unnumbered = "", .log = "" };
	struct target_request target = { .argv = &path };
	SCOPED(simulation) simulation = { 0 };
	struct error err;

	assert_true(fd_write_all(fd, text, strlen(text)));
	assert_int_equal(ftruncate(fd, (off_t)strlen(text) + padding), 0);
	assert_true(simulation_merge_dumps(&simulation, &(struct simulation_request){ &target },
					   &(struct dump_dir){ .processes = { &process, 1 } },
					   &err));
	assert_non_null(strstr(simulation.partial_reason, expected));
}

TEST(dumps_beyond_the_limits_make_the_result_partial)
{
	assert_trouble(HEADING("a") "0x10 9223372036854775808\ntotals: 9223372036854775808\n", 0,
		       "too large to add up");
	assert_trouble(HEADING("a") BODY TOTALS, 1 << 30, "larger than the limit of 1 GiB");
}

static void assert_caches(const char *typed, const char *described)
{
	SCOPED(strbuf) text = { 0 };
	struct cache_config caches;
	struct error err;

	assert_true(cache_config_parse(&caches, typed, &err));
	cache_config_describe(&caches, &text);
	assert_string_equal(text.at, described);
}

TEST(what_is_not_typed_has_a_fixed_default)
{
	assert_caches("ll=1M",
		      "L1i 32 KiB 8-way, L1d 32 KiB 8-way, LL 1 MiB 16-way, 64-byte lines");
	assert_caches("D1=48K:12, l1i=512:1:32",
		      "L1i 512 B 1-way with 32-byte lines, L1d 48 KiB 12-way with 64-byte lines, "
		      "LL 8 MiB 16-way with 64-byte lines");
}

TEST(an_impossible_cache_is_refused)
{
	static const char *const refused[] = {
		"",	      "ll",
		"l2=1M",      "ll=",
		"ll=1M,",     "ll=1M:0",
		"ll=1M:8:",   "ll=1M:8:48",
		"ll=1M:8:16", "ll=1M:8:64:1",
		"ll=64:1",    "ll=4G",
		"ll=1K:32",   "ll=1M:4294967304",
	};
	struct cache_config caches;
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		assert_false(cache_config_parse(&caches, refused[i], &err));
	assert_false(cache_config_parse(&caches, "ll=30M:12", &err));
	assert_non_null(strstr(err.hints, "30M:15:64"));
}

TEST(any_cache_becomes_one_that_callgrind_takes)
{
	for (uint64_t size = 16 << 10; size < 900 << 20; size += size / 3) {
		for (uint32_t ways = 0; ways <= 24; ways++) {
			struct simulated_cache cache = simulated_cache_near(size, ways, 64);
			uint32_t sets = cache.size_bytes / cache.ways / cache.line_bytes;

			assert_int_equal(sets * cache.ways * cache.line_bytes, cache.size_bytes);
			assert_int_equal(__builtin_popcount(sets), 1);
			assert_true(cache.ways >= ways);
			if (ways >= 8)
				assert_in_range(cache.size_bytes, size * 93 / 100,
						size * 107 / 100);
		}
	}
}

static unsigned costs_of(const char *name)
{
	OWNED(host) *host = host_new();
	SCOPED(event_list) list = { .simulated = true };
	const char *reason = NULL;
	struct error err;

	assert_true(event_list_parse(&list, host, name, &err));

	unsigned costs = simulated_costs_of(list.events.at, &reason);

	assert_true(!costs != !reason);
	return costs;
}

TEST(events_are_sums_of_costs)
{
	assert_int_equal(costs_of("instructions:u"), 1 << COST_FETCHES);
	assert_int_equal(costs_of("L1-dcache-load-misses"), 1 << COST_L1_READ_MISSES);
	assert_int_equal(costs_of("papi_l1_dcm:u"),
			 1 << COST_L1_READ_MISSES | 1 << COST_L1_WRITE_MISSES);
	assert_int_equal(costs_of("PAPI_L3_TCM"), costs_of("cache-misses"));
	assert_int_equal(costs_of("PAPI_L1_TCM"), costs_of("cache-references"));
	assert_int_equal(costs_of("instructions:k"), 0);
	assert_int_equal(costs_of("instructions:uk"), 0);
	assert_int_equal(costs_of("cycles"), 0);
	assert_int_equal(costs_of("context-switches"), 0);
	assert_int_equal(costs_of("PAPI_L2_DCM"), 0);
}

TEST(the_commands_own_words_are_no_symptom)
{
	static const char log[] = "==1== Command: ./a\\ b host\\ stacktrace: debuginfo reader\n"
				  "==1== Parent PID: 7\n";
	SCOPED(strbuf) program = { 0 };
	struct error failure;

	valgrind_logged_program(log, &program);
	assert_string_equal(program.at, "./a b");
	assert_false(valgrind_diagnose(log, program.at, &failure));
}

RUN_TESTS(cmocka_unit_test(a_dump_gives_each_instruction_its_own_costs),
	  cmocka_unit_test(a_command_may_look_like_a_dump),
	  cmocka_unit_test(a_damaged_dump_is_refused),
	  cmocka_unit_test(no_prefix_parses_and_no_byte_does_harm),
	  cmocka_unit_test(a_path_too_long_for_a_record_is_refused),
	  cmocka_unit_test(dumps_beyond_the_limits_make_the_result_partial),
	  cmocka_unit_test(what_is_not_typed_has_a_fixed_default),
	  cmocka_unit_test(an_impossible_cache_is_refused),
	  cmocka_unit_test(any_cache_becomes_one_that_callgrind_takes),
	  cmocka_unit_test(events_are_sums_of_costs),
	  cmocka_unit_test(the_commands_own_words_are_no_symptom))
