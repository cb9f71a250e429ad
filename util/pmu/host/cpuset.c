/* Parses, formats and searches lists of CPUs, such as "0-3,8". */
#include "pmu/host/cpuset.h"

#include "base/str.h"

/* Far above any kernel's NR_CPUS, yet small enough that a range cannot exhaust memory. */
#define CPU_MAX 65535

/* Where `cpu` is, or where it belongs. */
static size_t position_of(const struct cpuset *set, int cpu)
{
	size_t low = 0, high = set->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (set->at[middle] < cpu)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool cpuset_has(const struct cpuset *set, int cpu)
{
	size_t i = position_of(set, cpu);

	return i < set->len && set->at[i] == cpu;
}

void cpuset_add(struct cpuset *set, int cpu)
{
	if (cpuset_has(set, cpu))
		return;

	size_t i = position_of(set, cpu);

	vector_reserve(set, 1);
	memmove(set->at + i + 1, set->at + i, (set->len - i) * sizeof(*set->at));
	set->at[i] = cpu;
	set->len++;
}

static bool read_cpu(const char **at, int *cpu)
{
	size_t length = strspn(*at, "0123456789");
	uint64_t number;

	if (!length || !parse_digits(*at, length, 10, &number) || number > CPU_MAX)
		return false;
	*at += length;
	*cpu = (int)number;
	return true;
}

static bool syntax_error(const char *list, const char *at, const char *problem, struct error *err)
{
	error_set(err, 0, "bad list of CPUs: %s", problem);
	error_point_at(err, list, (size_t)(at - list));
	return error_hint(err, "write numbers and ranges, as in 0-3,8");
}

bool cpuset_parse(struct cpuset *set, const char *list, struct error *err)
{
	for (const char *at = list;; at++) {
		const char *range = at;
		int first, last;

		if (!read_cpu(&at, &first))
			return syntax_error(list, at, "expected a CPU's number", err);
		last = first;
		if (*at == '-') {
			at++;
			if (!read_cpu(&at, &last))
				return syntax_error(list, at, "expected a CPU's number", err);
		}
		if (last < first)
			return syntax_error(list, range, "the range runs backwards", err);
		for (int cpu = first; cpu <= last; cpu++)
			cpuset_add(set, cpu);
		if (!*at)
			return true;
		if (*at != ',')
			return syntax_error(list, at, "expected a comma", err);
	}
}

void cpuset_format(const struct cpuset *set, struct strbuf *out)
{
	for (size_t first = 0, last = 0; first < set->len; first = ++last) {
		while (last + 1 < set->len && set->at[last + 1] == set->at[last] + 1)
			last++;
		strbuf_printf(out, "%s%d", first ? "," : "", set->at[first]);
		if (last > first)
			strbuf_printf(out, "-%d", set->at[last]);
	}
}

void cpuset_release(struct cpuset *set)
{
	vector_release(set);
}
