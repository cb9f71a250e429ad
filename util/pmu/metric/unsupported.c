/* The errors for a metric that is unknown, or that this host cannot measure. */
#include "base/str.h"
#include "pmu/event/parse_events.h"
#include "pmu/host/host_tables.h"
#include "pmu/metric/plan_private.h"

#define SEE_LIST "'pmt list metric' shows what this CPU has"

/* Whether the set has the metric, or a TopDown tree if `name` is NULL. */
static bool set_provides(const struct metric_set *set, const char *name)
{
	return name ? metric_set_find(set, name) != NULL : metric_set_depth(set) > 0;
}

/* The table's set, if that has the metric. */
static const struct metric_set *find_provider(struct host *host, struct known_table *table,
					      const char *name)
{
	const struct metric_set *set = table->entry.kind == TABLE_METRICS ?
					       tables_load(host_tables(host), table) :
					       NULL;

	return set && set_provides(set, name) ? set : NULL;
}

bool metric_is_known(struct host *host, const char *name)
{
	const struct known_tables *tables = tables_built_in(host_tables(host));

	known_tables_for_each(table, tables) {
		if (find_provider(host, table, name))
			return true;
	}
	return false;
}

static void hint_at_cpus(struct host *host, const char *name, struct error *err)
{
	const struct known_tables *tables = tables_built_in(host_tables(host));
	SCOPED(strbuf) titles = { 0 };

	known_tables_for_each(table, tables) {
		if (find_provider(host, table, name) &&
		    !strstr(strbuf_text(&titles), table->entry.title))
			strbuf_add_item(&titles, ", ", table->entry.title);
	}
	error_hint(err, "there are built-in formulas for %s", strbuf_text(&titles));
}

/* The sysfs file whose absence rules out a set that is meant for this CPU, for free(); or NULL. */
static char *find_missing_file(struct host *host, const char *name)
{
	const struct known_tables *tables = tables_all(host_tables(host));

	known_tables_for_each(table, tables) {
		vector_for_each(const struct pmu, pmu, host_pmus(host)) {
			bool is_meant = pmu->is_core && table->entry.cpus &&
					host_table_applies(host, &table->entry, pmu);
			const struct metric_set *set = is_meant ? find_provider(host, table, name) :
								  NULL;
			char *missing = set ? metric_set_missing_file(set, pmu) : NULL;

			if (missing)
				return missing;
		}
	}
	return NULL;
}

static bool unsupported_error(const struct planner *planner, const char *what, const char *name)
{
	struct host *host = planner->host;
	const char *cpu = host_cpu(host)->name;
	OWNED_MEMORY char *missing = find_missing_file(host, name);
	const char *kind = host_hypervisor(host) ? "virtual machine" : "machine";
	struct error *err = planner->err;

	if (!host_has_core_pmu(host)) {
		error_set(err, 0, "cannot measure %s: this %s exposes no PMU", what, kind);
		err->id = ID_NO_PMU;
		return error_hint(err, "'pmt record' finds where the time goes without one");
	}
	if (missing) {
		error_set(err, 0, "cannot measure %s: the PMU of this %s has no %s", what, kind,
			  missing);
		return error_hint(err, SEE_LIST);
	}
	error_set(err, 0, "cannot measure %s: there is no formula for this CPU (%s)", what,
		  *cpu ? cpu : "unknown");
	host_hint_tables(host, TABLE_METRICS, err);
	hint_at_cpus(host, name, err);
	return error_hint(err, SEE_LIST);
}

void planner_suggest(const struct planner *planner, struct suggestions *suggestions)
{
	vector_for_each(const struct chosen_metric, chosen, &planner->plan->chosen)
		if (!chosen->set && chosen->formula)
			suggestions_consider(suggestions, chosen->metric->name);
	vector_for_each(const struct host_metric, known, &planner->metrics.all)
		if (known->is_visible)
			suggestions_consider(suggestions, known->metric->name);
}

static bool is_imported_name(struct host *host, const char *name)
{
	const struct known_tables *tables = tables_all(host_tables(host));

	known_tables_for_each(table, tables) {
		if (table->path && !host_core_pmu(host) &&
		    host_table_applies(host, &table->entry, NULL) &&
		    find_provider(host, table, name))
			return true;
	}
	return false;
}

bool planner_defect_error(struct planner *planner, const struct chosen_metric *chosen)
{
	error_set(planner->err, 0, "cannot measure '%s': %s", chosen->metric->name,
		  chosen->formula->defect);
	if (host_has_core_pmu(planner->host))
		host_hint_tables(planner->host, TABLE_UNCORE, planner->err);
	else if (host_hypervisor(planner->host))
		error_hint(planner->err, "this virtual machine exposes no PMU");
	return error_hint(planner->err, SEE_LIST);
}

bool planner_metric_error(struct planner *planner, const char *name)
{
	const char *unprefixed = str_after(name, "tma_");
	struct suggestions suggestions = { .typed = unprefixed ? unprefixed : name };
	SCOPED(event_list) list = { 0 };
	struct error ignored;

	/* An imported set needs a PMU too, and its names are unknown for want of one. */
	if (metric_is_known(planner->host, name) ||
	    is_imported_name(planner->host, suggestions.typed))
		return unsupported_error(planner, arena_printf(&planner->plan->arena, "'%s'", name),
					 name);
	error_set(planner->err, 0, "unknown metric '%s'", name);
	if (event_list_parse(&list, planner->host, name, &ignored))
		return error_hint(planner->err,
				  "it is an event: count it with -e, or name a formula, as in "
				  "-M 'rate=%s/#elapsed'",
				  name);
	planner_suggest(planner, &suggestions);
	suggestions_hint(&suggestions, "", planner->err);
	host_hint_tables(planner->host, TABLE_METRICS, planner->err);
	return error_hint(planner->err, SEE_LIST "; -M 'name=FORMULA' defines one");
}

bool planner_topdown_error(struct planner *planner)
{
	return unsupported_error(planner, "TopDown", NULL);
}
