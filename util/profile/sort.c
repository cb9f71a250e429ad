#include "profile/sort.h"

#include "base/str.h"
#include "base/strbuf.h"
#include "base/suggest.h"

static const struct sort_key_spec {
	const char *name, *alias;
	unsigned details;
} specs[SORT_KEY_COUNT] = {
	[SORT_COMM] = { "comm", "command", DETAIL_COMM },
	[SORT_PID] = { "pid", "tgid", DETAIL_THREAD | DETAIL_COMM },
	[SORT_TID] = { "tid", "thread", DETAIL_THREAD | DETAIL_COMM },
	[SORT_CPU] = { "cpu", NULL, DETAIL_CPU },
	[SORT_CPUTYPE] = { "cputype", "pmu", DETAIL_CPU },
	[SORT_INPUT] = { "input", NULL, DETAIL_INPUT },
	[SORT_DSO] = { "dso", "module", DETAIL_CODE },
	[SORT_SYMBOL] = { "sym", "symbol", DETAIL_CODE },
	[SORT_SRCLINE] = { "srcline", NULL, DETAIL_CODE },
};

static const char *const perf_only_keys[] = {
	"addr",	   "cgroup",	  "cgroup_id",	 "dso_from",	 "dso_size",	 "dso_to",
	"mem",	   "mispredict",  "parent",	 "period",	 "sample",	 "socket",
	"srcfile", "symbol_from", "symbol_size", "symbol_to",	 "symoff",	 "time",
	"trace",   "transaction", "weight",	 "local_weight", "overhead_sys", "overhead_us",
};

bool sort_order_has(const struct sort_order *order, enum sort_key key)
{
	for (size_t i = 0; i < order->len; i++) {
		if (order->keys[i] == key)
			return true;
	}
	return false;
}

unsigned sort_order_details(const struct sort_order *order)
{
	unsigned details = 0;

	for (size_t i = 0; i < order->len; i++)
		details |= specs[order->keys[i]].details;
	return details;
}

void sort_key_add_names(struct strings *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		vector_push(names, specs[i].name);
}

static bool hint_keys(struct error *err)
{
	SCOPED(strbuf) names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		strbuf_add_item(&names, ", ", specs[i].name);
	return error_hint(err, "the keys are %s", names.at);
}

static bool refuse_key(const char *word, struct error *err)
{
	struct suggestions suggestions = { .typed = word };

	for (size_t i = 0; i < ARRAY_SIZE(perf_only_keys); i++) {
		if (str_equal_nocase(word, perf_only_keys[i])) {
			error_set(err, 0, "perf's sort key '%s' is not supported by pmt", word);
			return hint_keys(err);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++) {
		suggestions_consider(&suggestions, specs[i].name);
		if (specs[i].alias)
			suggestions_consider(&suggestions, specs[i].alias);
	}
	error_set(err, 0, "unknown sort key '%s'", word);
	suggestions_hint(&suggestions, "", err);
	return hint_keys(err);
}

static bool add_key(struct sort_order *order, const char *word, struct error *err)
{
	/* perf's name for the order that rows are always in. */
	if (str_equal_nocase(word, "overhead"))
		return true;
	for (enum sort_key key = 0; key < SORT_KEY_COUNT; key++) {
		if (!str_equal_nocase(word, specs[key].name) &&
		    !(specs[key].alias && str_equal_nocase(word, specs[key].alias)))
			continue;
		if (!sort_order_has(order, key))
			order->keys[order->len++] = key;
		return true;
	}
	return refuse_key(word, err);
}

bool sort_order_parse(struct sort_order *order, const char *text, struct error *err)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) words = { 0 };

	if (*text == '+') {
		str_split(DEFAULT_SORT, ",", &arena, &words);
		text++;
	}
	str_split(text, ", ", &arena, &words);
	order->len = 0;
	for (size_t i = 0; i < words.len; i++) {
		if (!add_key(order, words.at[i], err))
			return false;
	}
	if (order->len)
		return true;
	error_set(err, 0, "--sort needs a key to group samples by");
	return hint_keys(err);
}
