/* Tests the parsing of event lists: generic names, modifiers and errors. */
#include "pmu/event/event.h"

#include "pmu/event/generic.h"
#include "pmu/event/parse_events.h"
#include "unit.h"

static bool parse(struct event_list *list, const char *text, struct error *err)
{
	OWNED(host) *host = host_new_at("/nonexistent", "/nonexistent");

	return event_list_parse(list, host, text, err);
}

static struct event parse_one(const char *text)
{
	SCOPED(event_list) list = { 0 };
	struct error err = { 0 };
	struct event event = { 0 };

	if (!parse(&list, text, &err))
		fail_msg("%s: %s", text, err.message);
	assert_int_equal(list.events.len, 1);
	vector_for_each(const struct event, parsed, &list.events) {
		assert_string_equal(parsed->name, text);
		event = *parsed;
	}
	event.name = NULL;
	return event;
}

static struct error parse_error(const char *text)
{
	SCOPED(event_list) list = { 0 };
	struct error err = { 0 };

	if (parse(&list, text, &err))
		fail_msg("'%s' parsed", text);
	return err;
}

TEST(names_give_the_numbers_of_the_kernel_abi)
{
	static const struct {
		const char *name;
		uint32_t type;
		uint64_t config;
	} cases[] = {
		{ "CPU-Cycles", 0, 0 },
		{ "branches", 0, 4 },
		{ "branch-misses", 0, 5 },
		{ "idle-cycles-backend", 0, 8 },
		{ "cs", 1, 3 },
		{ "dummy", 1, 9 },
		{ "l1d", 3, 0 },
		{ "l1-d-miss", 3, 0x10000 },
		{ "L1-instruction-speculative-load-misses", 3, 0x10201 },
		{ "L2-misses-write", 3, 0x10102 },
		{ "Data-TLB-prefetches-Reference", 3, 0x203 },
		{ "branches-loads", 3, 5 },
		{ "node-stores", 3, 0x106 },
		{ "r1000ffe0", 4, 0x1000ffe0 },
		{ "R0x1A8", 4, 0x1a8 },
		{ "r0", 4, 0 },
		{ "rffffffffffffffff", 4, UINT64_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct event event = parse_one(cases[i].name);
		struct perf_event_attr attr = { .type = cases[i].type, .config = cases[i].config };

		assert_memory_equal(&event.attr, &attr, sizeof(attr));
		assert_int_equal(event_is_hardware(&event), cases[i].type != 1);
		assert_int_equal(event.sign, 1);
		assert_false(event.levels_given);
	}
}

TEST(modifiers_exclude_the_levels_that_they_do_not_name)
{
	struct event user = parse_one("cycles:u"), both = parse_one("r1a8:k:u");

	assert_true(user.levels_given && both.levels_given);
	assert_true(!user.attr.exclude_user && user.attr.exclude_kernel && user.attr.exclude_hv);
	assert_true(!both.attr.exclude_user && !both.attr.exclude_kernel && both.attr.exclude_hv);
	assert_true(parse_one("cycles:ukh").levels_given);
}

TEST(pasted_lists_parse_and_append)
{
	static const char *const names[] = { "cs", "Task-Clock:u", "r1", "cycles", "faults" };
	SCOPED(event_list) list = { 0 };
	struct error err = { 0 };

	assert_true(parse(&list, " cs , Task-Clock:u,\\\n\tr1\r\ncycles,\n", &err));
	assert_true(parse(&list, "faults", &err));
	assert_int_equal(list.names.len, ARRAY_SIZE(names));
	for (size_t i = 0; i < MIN(list.names.len, ARRAY_SIZE(names)); i++) {
		assert_string_equal(list.names.at[i].text, names[i]);
		assert_int_equal(list.names.at[i].first, i);
		assert_int_equal(list.names.at[i].count, 1);
		assert_int_equal(list.events.at[i].leader, i);
		assert_string_equal(list.names.at[i].unit, i == 1 ? "msec" : "");
		assert_true(list.names.at[i].scale == (i == 1 ? 1e-6 : 1));
	}
}

TEST(syntax_errors_point_at_the_column)
{
	static const struct {
		const char *text;
		size_t offset;
	} cases[] = {
		{ ",cs", 0 },	   { "cs,,cs", 3 }, { "cs;cs", 2 },
		{ "cs:", 3 },	   { "cs :u", 3 },  { "cs,cycles:ux", 11 },
		{ "cs,r12g4", 6 }, { "r0x", 3 },    { "r10000000000000000", 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct error err = parse_error(cases[i].text);

		assert_string_equal(err.excerpt, cases[i].text);
		assert_int_equal(err.excerpt_offset, cases[i].offset);
	}
}

TEST(unknown_names_get_suggestions)
{
	static const char *const unknown[] = { "r",    "l1d-", "l1d-load-store", "l1d-miss-miss",
					       "l1dx", "loads" };
	struct error err = parse_error("cs,cylces:u");

	assert_string_equal(err.message, "unknown event 'cylces:u'");
	assert_non_null(strstr(err.hints, "'cycles'"));
	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++) {
		err = parse_error(unknown[i]);
		assert_non_null(strstr(err.message, "unknown event"));
	}
	err = parse_error("cycles:S");
	assert_non_null(strstr(err.message, "perf's modifier"));
	err = parse_error(" \n");
	assert_non_null(strstr(err.message, "empty"));
}

static void assert_named(struct perf_event_attr attr, const char *expected)
{
	SCOPED(strbuf) name = { 0 };

	event_attr_name(&attr, &name);
	assert_string_equal(strbuf_text(&name), expected);
}

TEST(an_attr_gives_its_name_back)
{
	generic_events_for_each(event) {
		assert_named(parse_one(event->name).attr, event->name);
		if (event->alias)
			assert_named(parse_one(event->alias).attr, event->name);
	}
	assert_named(parse_one("r1A8:ku").attr, "r1a8:uk");
	assert_named((struct perf_event_attr){ .config = 0xa00000001 }, "instructions");
	assert_named((struct perf_event_attr){ .type = 9, .config = 16 }, "type=9/config=0x10");
}

RUN_TESTS(cmocka_unit_test(names_give_the_numbers_of_the_kernel_abi),
	  cmocka_unit_test(modifiers_exclude_the_levels_that_they_do_not_name),
	  cmocka_unit_test(pasted_lists_parse_and_append),
	  cmocka_unit_test(syntax_errors_point_at_the_column),
	  cmocka_unit_test(unknown_names_get_suggestions),
	  cmocka_unit_test(an_attr_gives_its_name_back))
