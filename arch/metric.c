/* Looks names up in a metric set. */
#include "arch/metric.h"

#include "base/str.h"

const struct metric *metric_set_find(const struct metric_set *set, const char *name)
{
	metric_set_for_each(metric, set)
		if (metric_set_has(set, metric) && str_equal_nocase(metric->name, name))
			return metric;
	return NULL;
}

const struct metric_event *metric_set_event(const struct metric_set *set, const char *name)
{
	for (const struct metric_event *event = set->events; event && event->name; event++)
		if (str_equal(event->name, name))
			return event;
	return NULL;
}

bool metric_is_in_group(const struct metric *metric, const char *group)
{
	size_t length = strlen(group);

	for (const char *at = metric->groups; at; at = strchr(at, ';') ? strchr(at, ';') + 1 : NULL)
		if (length && strncasecmp(at, group, length) == 0 && strchr(";", at[length]))
			return true;
	return false;
}

unsigned metric_set_depth(const struct metric_set *set)
{
	unsigned depth = 0;

	metric_set_for_each(metric, set)
		if (metric_set_has(set, metric))
			depth = MAX(depth, metric->level);
	return depth;
}
