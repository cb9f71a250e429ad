/* Tests formulas, grouping and evaluation. This file's metric sets replace those of arch/. */
#include <stdio.h>

#include "base/str.h"
#include "pmu/event/parse_events.h"
#include "pmu/metric/evaluate.h"
#include "pmu/metric/formula.h"
#include "unit.h"

static const struct metric tree[] = {
	{ "busy", "WORK / CLOCK", "%", .level = 1, .flag = "busy > 0.5 or flagged(deep)" },
	{ "deep", "DEEP / CLOCK", "%", .parent = "busy", .level = 2, .flag = "deep > 0.1" },
	{ "rest", "busy - deep", "%", .parent = "busy", .level = 2 },
	{ "moved", "(EITHER + FIRST) / CLOCK" },
	{ "share", "SHARE / CLOCK" },
	{ "rough", "ANY if #core_wide else GUESS" },
	{ 0 },
};

static const struct metric_set toy = {
	"Toy",
	.metrics = tree,
	.terms = (const struct metric_term[]){ { "GUESS", "2 * WORK", "a guess" }, { 0 } },
	.events = (const struct metric_event[]){ { "CLOCK", 1, .counters = FIXED(0) },
						 { "WORK", 2, .counters = GENERAL(1) },
						 { "DEEP", 3, .counters = GENERAL(1) },
						 { "EITHER", 4 },
						 { "FIRST", 5, .counters = GENERAL(0) },
						 { "SHARE", 6, .is_free = true },
						 { "ANY", 7 },
						 { 0 } },
	.general_counters = 2,
	.in_every_group = (const char *const[]){ "CLOCK", NULL },
	.clock = "CLOCK",
};

static const struct metric_set other = {
	"Other",
	.metrics = (const struct metric[]){ { "foreign", "1" }, { 0 } },
};

static const struct metric_set generic = {
	"Any CPU",
	.metrics = (const struct metric[]){ { "ipc", "instructions / cycles" }, { 0 } },
};

static struct known_table sets[] = {
	{ { TABLE_METRICS, "toy", "Toy", .pmu = "cpu_core" }, .body = &toy },
	{ { TABLE_METRICS, "other", "Other", .pmu = "elsewhere" }, .body = &other },
	{ { TABLE_METRICS, "generic", "Any CPU" }, .body = &generic },
};

struct bench {
	struct host *host;
	struct event_list events;
	struct metric_plan plan;
	struct error err;
	struct strbuf layout;
	bool built;
};

static void bench_release(struct bench *bench)
{
	strbuf_release(&bench->layout);
	metric_plan_release(&bench->plan);
	event_list_release(&bench->events);
	host_free(bench->host);
}

/* As in "{a,b} c". */
static void describe_layout(const struct event_list *list, struct strbuf *text)
{
	for (size_t leader = 0; leader < list->events.len; leader++) {
		SCOPED(strbuf) group = { 0 };

		vector_for_each(const struct event, event, &list->events)
			if (event->leader == leader)
				strbuf_add_item(&group, ",", event->name);
		if (group.len)
			strbuf_printf(text, strchr(group.at, ',') ? "%s{%s}" : "%s%s",
				      text->len ? " " : "", group.at);
	}
}

static struct bench plan(const char *events, const char *metrics)
{
	struct bench bench = { host_new_at("/nonexistent", "/nonexistent") };
	struct metric_request request = { &metrics, 1 };

	assert_true(host_set_model(bench.host, "haswell", NULL, &bench.err));
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		vector_push(&host_tables(bench.host)->built_in, &sets[i]);
		vector_push(&host_tables(bench.host)->all, &sets[i]);
	}
	assert_true(!events || event_list_parse(&bench.events, bench.host, events, &bench.err));
	bench.built = metric_plan_build(&bench.plan, &request, bench.host, &bench.events,
					&bench.err);
	describe_layout(&bench.events, &bench.layout);
	return bench;
}

/* A negative count stands for one that is missing. */
static struct metric_count read_count(const void *context, size_t name)
{
	double count = ((const double *)context)[name];

	return (struct metric_count){ count, count < 0 ? "not counted" : NULL };
}

static struct metric_value value_of(const struct bench *bench, size_t index, const double *counts)
{
	struct metric_source source = { read_count, counts, .elapsed_seconds = 4 };

	if (!bench->built)
		fail_msg("%s", bench->err.message);
	return metric_evaluate(&bench->plan, &bench->plan.chosen.at[index], &source);
}

TEST(formulas_give_their_values)
{
	static const double counts[] = { 100, 250, 8, 2e6 };
	static const struct {
		const char *metrics;
		double value;
	} cases[] = {
		{ "x=1+2*3", 7 },
		{ "x=(1+2)*3", 9 },
		{ "x=8-2-1", 5 },
		{ "x=8/2/2", 2 },
		{ "x=2*-3 - --1", -7 },
		{ "x=0x10+1e2+.5", 116.5 },
		{ "x=1<2 and 2<=2 and 3>2 and 3>=3 and 1==1 and 1!=2", 1 },
		{ "x=1 or 0 and 0", 1 },
		{ "x=1 if 0 else 2 if 0 else 3", 3 },
		{ "x=min(cycles, 7) + max(1, instructions)", 257 },
		{ "x=instructions/cycles", 2.5 },
		{ "x=instructions/cycles/2", 1.25 },
		{ "x=page-faults/task-clock", 4 },
		{ " x = cycles - page-faults ,", 92 },
		{ "x='cpu-cycles'/#elapsed", 25 },
		{ "x=1 if cycles > 0 else 1/0", 1 },
		{ "x=cycles > 0 or 1/0", 1 },
		{ "IPC", 2.5 },
		{ "a=ipc*2,x=a*a", 25 },
		{ "ipc=ipc*2", 5 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SCOPED(bench) bench = plan("cycles,instructions,page-faults,task-clock",
					   cases[i].metrics);
		struct metric_value value = value_of(&bench, bench.plan.chosen.len - 1, counts);

		if (!value.is_available || value.value != cases[i].value || value.is_negative)
			fail_msg("%s gave %g %s", cases[i].metrics, value.value, value.reason);
	}
}

TEST(what_has_no_value_says_why)
{
	static const double counts[] = { 0, -1 };
	static const char *const cases[][2] = {
		{ "x=1/cycles", "its denominator, cycles, is 0" },
		{ "x=0/(cycles * 2) + 1", "its denominator, (cycles * 2), is 0" },
		{ "x=1/0", "its denominator, 0, is 0" },
		{ "x=0*instructions", "instructions: not counted" },
		{ "x=1e308*1e308", "the result is too large" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SCOPED(bench) bench = plan("cycles,instructions", cases[i][0]);
		struct metric_value value = value_of(&bench, 0, counts);

		assert_false(value.is_available);
		assert_string_equal(value.reason, cases[i][1]);
	}
}

TEST(errors_point_at_the_column)
{
	static const struct {
		const char *metrics;
		size_t column;
		const char *message, *hint;
	} cases[] = {
		{ "x=", 2, "expected an event" },
		{ "x=1+*2", 4, "expected an event" },
		{ "x=(1+2", 6, "expected ')'" },
		{ "x=1+2)", 5, "closes nothing" },
		{ "x=1 2", 4, "expected an operator" },
		{ "x=1.2.3", 2, "not a number" },
		{ "x=1e999", 2, "not a number" },
		{ "x=1 if 2", 8, "expected 'else'" },
		{ "x=min(1)", 7, "expected a comma" },
		{ "x=sqrt(2)", 2, "the functions are" },
		{ "x=\"cycles", 2, "not closed" },
		{ "x=cpu/event=1", 5, "no closing '/'" },
		{ "x=#smt", 3, "unknown constant" },
		{ "x=#slots", 3, "caps/slots" },
		{ "ipc,x=1/cylces", 8, "unknown event 'cylces'", "'cycles'" },
		{ "x=2*bussy", 4, "unknown event", "'busy'" },
		{ "x=cycles-instructions", 2, "unknown event", "cycles - instructions" },
		{ "x=x", 2, "unknown event" },
		{ "x='cycles,branches'", 3, "several events" },
		{ "x=1,x=2", 4, "twice" },
		{ "cycles/2", 6, "expected a comma or '='" },
		{ "=1", 0, "expected a name" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SCOPED(bench) bench = plan(NULL, cases[i].metrics);
		const struct error *err = &bench.err;

		if (bench.built || !strstr(err->message, cases[i].message) ||
		    !str_equal(err->excerpt, cases[i].metrics) ||
		    err->excerpt_offset != cases[i].column ||
		    (cases[i].hint && !strstr(err->hints, cases[i].hint)))
			fail_msg("%s: %s at %zu; %s", cases[i].metrics, err->message,
				 err->excerpt_offset, err->hints);
	}
}

TEST(a_name_that_is_not_here_says_why)
{
	SCOPED(bench) mistyped = plan(NULL, "icp");
	SCOPED(bench) event = plan(NULL, "cycles");
	SCOPED(bench) foreign = plan(NULL, "foreign");

	assert_non_null(strstr(mistyped.err.hints, "did you mean 'ipc'"));
	assert_non_null(strstr(event.err.hints, "it is an event"));
	assert_non_null(strstr(foreign.err.message, "cannot measure 'foreign'"));
}

TEST(size_is_bounded)
{
	SCOPED(strbuf) nested = { 0 }, chain = { 0 }, doubling = { 0 };

	strbuf_add_text(&nested, "x=");
	strbuf_repeat(&nested, '(', 100000);
	strbuf_add_text(&chain, "x=1");
	for (int i = 0; i < 100000; i++)
		strbuf_add_text(&chain, "+1");
	strbuf_add_text(&doubling, "m0=cycles");
	for (int i = 0; i < 64; i++)
		strbuf_printf(&doubling, ",m%d=m%d+m%d", i + 1, i, i);

	SCOPED(bench) a = plan(NULL, nested.at), b = plan(NULL, chain.at);
	SCOPED(bench) shared = plan(NULL, doubling.at);

	for (int i = 64; i < FORMULA_MAX_DEPTH; i++)
		strbuf_printf(&doubling, ",m%d=m%d+m%d", i + 1, i, i);

	SCOPED(bench) c = plan(NULL, doubling.at);

	assert_non_null(strstr(a.err.message, "nested too deeply"));
	assert_non_null(strstr(b.err.message, "too long"));
	assert_non_null(strstr(c.err.message, "too long"));
	assert_true(value_of(&shared, 64, (double[]){ 1 }).value == 0x1p64);
}

TEST(events_are_shared_and_grouped)
{
	static const char *const cases[][3] = {
		{ NULL, "ipc", "{instructions,cycles}" },
		{ "cpu-cycles,cs,instructions", "ipc", "{cpu-cycles,instructions} cs" },
		{ "cycles:u", "ipc", "cycles:u {instructions,cycles}" },
		{ "{cycles,r1,instructions}", "ipc", "{cycles,r1,instructions}" },
		{ "{cycles,r1}", "ipc", "{cycles,r1} {instructions,cycles}" },
		{ "cpu/event=1,name=mine/", "x=mine/cycles", "{mine,cycles}" },
		{ NULL, "ipc,x=branches:D", "{instructions,cycles} branches:D" },
		{ NULL, "x=page-faults/cycles", "page-faults cycles" },
		{ NULL, "a=r1/r2,b=r3/r2,c=r4/r5", "{r1,r2,r3} {r4,r5}" },
		{ NULL, "a=r1+r2+r3+r4,b=r5/r1", "{r1,r2,r3,r4} {r5,r1}" },
		{ NULL, "x=r1 if #smt_on else r2 + (#core_wide and r3)", "r2" },
		{ NULL, "x=cpu/event=1,umask=2/u/cpu/instructions/",
		  "{cpu/event=1,umask=2/u,cpu/instructions/}" },
		{ NULL, "x=UOPS_ISSUED:ANY:c=1/uops_issued.any",
		  "{UOPS_ISSUED:ANY:c=1,uops_issued.any}" },
		{ NULL, "TopdownL1", "{CLOCK,WORK}" },
		{ NULL, "TopdownL2,tma_share", "{CLOCK,WORK,SHARE} {CLOCK,DEEP}" },
		{ NULL, "rough", "WORK" },
		{ NULL, "deep,busy", "{CLOCK,WORK} {CLOCK,DEEP}" },
		{ NULL, "moved", "{CLOCK,EITHER,FIRST}" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SCOPED(bench) bench = plan(cases[i][0], cases[i][1]);

		assert_string_equal(bench.err.message, "");
		assert_string_equal(strbuf_text(&bench.layout), cases[i][2]);
	}
}

TEST(each_group_is_scaled_by_its_own_clock)
{
	SCOPED(bench) bench = plan(NULL, "TopdownL2");
	const double slower[] = { 1024, 512, 2048, 512 }, never_ran[] = { 1024, 512, -1, -1 };

	assert_true(value_of(&bench, 1, slower).value == 25);
	assert_true(value_of(&bench, 2, slower).value == 25);
	assert_true(value_of(&bench, 0, never_ran).value == 50);
	assert_false(value_of(&bench, 2, never_ran).is_available);
}

TEST(a_negative_difference_is_kept_and_marked)
{
	SCOPED(bench) bench = plan(NULL, "TopdownL2");
	struct metric_value rest = value_of(&bench, 2, (double[]){ 1024, 256, 1024, 384 });

	assert_true(rest.is_available && rest.is_negative && rest.value == -12.5);
}

TEST(flags_use_only_what_is_measured)
{
	SCOPED(bench) shallow = plan(NULL, "busy"), deep = plan(NULL, "busy,deep");
	const double counts[] = { 100, 40, 100, 20 };

	assert_false(value_of(&shallow, 0, counts).is_flagged);
	assert_true(value_of(&shallow, 0, (double[]){ 100, 60 }).is_flagged);
	assert_true(value_of(&deep, 0, counts).is_flagged);
}

TEST(an_approximation_says_so)
{
	SCOPED(bench) bench = plan(NULL, "rough,busy");

	assert_non_null(bench.plan.chosen.at[0].caveat);
	assert_null(bench.plan.chosen.at[1].caveat);
	assert_string_equal(bench.plan.chosen.at[0].caveat->caveat, "a guess");
}

RUN_TESTS(cmocka_unit_test(formulas_give_their_values),
	  cmocka_unit_test(what_has_no_value_says_why),
	  cmocka_unit_test(errors_point_at_the_column),
	  cmocka_unit_test(a_name_that_is_not_here_says_why), cmocka_unit_test(size_is_bounded),
	  cmocka_unit_test(events_are_shared_and_grouped),
	  cmocka_unit_test(each_group_is_scaled_by_its_own_clock),
	  cmocka_unit_test(a_negative_difference_is_kept_and_marked),
	  cmocka_unit_test(flags_use_only_what_is_measured),
	  cmocka_unit_test(an_approximation_says_so))
