/* Prints the end of pmt test: the host, the verdict on its counters, and the remedies. */
#include "cmd/test/print_summary.h"

#include <inttypes.h>

#include "base/str.h"

#define LABEL_WIDTH 14
#define PROSE_WIDTH 80

static void describe_cpu(const struct host_check *check, struct strbuf *text)
{
	const char *name = host_cpu(check->host)->name;

	strbuf_printf(text, "%s, %zu online", *name ? name : "unnamed",
		      host_online_cpus(check->host)->len);
}

static void describe_hypervisor(const struct host_check *check, struct strbuf *text)
{
	const char *name = host_hypervisor(check->host);

	if (!name)
		strbuf_add_text(text, "none found");
	else
		strbuf_add_text(text, str_equal(name, "unknown") ? "yes, unnamed" : name);
}

static void describe_pmu(const struct host_check *check, struct strbuf *text)
{
	vector_for_each(const struct pmu, pmu, host_pmus(check->host))
		if (pmu->is_core)
			strbuf_add_item(text, ", ", pmu->name);
	if (!text->len) {
		strbuf_add_text(text, "none");
		return;
	}

	const struct cpu_model *model = host_model(check->host);

	if (!model)
		return;
	strbuf_printf(text, "; %s has %u general", model->title, model->general_counters);
	if (model->fixed_counters)
		strbuf_printf(text, " and %u fixed", model->fixed_counters);
	strbuf_add_text(text, " counters");
}

static void describe_watchdog(const struct host_check *check, struct strbuf *text)
{
	if (!check->has_watchdog_setting)
		strbuf_add_text(text, "none");
	else
		strbuf_add_text(text, check->watchdog_is_on ? "on" : "off");
}

static void describe_paranoid(const struct host_check *check, struct strbuf *text)
{
	if (check->permissions.paranoid == PARANOID_UNKNOWN)
		strbuf_add_text(text, "unknown");
	else
		strbuf_printf(text, "%" PRId64, check->permissions.paranoid);
}

static void describe_capabilities(const struct host_check *check, struct strbuf *text)
{
	const struct privileges *has = &check->permissions.privileges;

	if (has->perfmon)
		strbuf_add_item(text, ", ", "CAP_PERFMON");
	if (has->sys_admin)
		strbuf_add_item(text, ", ", "CAP_SYS_ADMIN");
	if (has->ipc_lock)
		strbuf_add_item(text, ", ", "CAP_IPC_LOCK");
	if (!text->len)
		strbuf_add_text(text, has->in_user_namespace ? "none outside this user namespace" :
							       "none");
}

static void describe_access(const struct host_check *check, struct strbuf *text)
{
	if (!check->counts_user)
		strbuf_add_text(text, "nothing");
	else if (!check->counts_kernel)
		strbuf_add_text(text, "your own processes, in user mode only");
	else if (!check->counts_system)
		strbuf_add_text(text, "your own processes, with the kernel's share");
	else
		strbuf_add_text(text, "the whole system, with the kernel");
}

static void add_sampling(const char *event, const struct sampling_probe *probe, struct strbuf *text)
{
	if (probe->result == SAMPLING_WORKS)
		strbuf_printf(text, "works on %s", event);
	else if (probe->result == SAMPLING_SILENT)
		strbuf_printf(text, "not on %s: it opens, but gives no samples", event);
	else
		strbuf_printf(text, "not on %s: %s", event, probe->reason);
}

static void describe_sampling(const struct host_check *check, struct strbuf *text)
{
	const struct sampling_probe *cycles = &check->cycles, *clock = &check->clock;

	if (cycles->result == SAMPLING_WORKS) {
		add_sampling("cycles", cycles, text);
	} else if (cycles->reason && clock->reason && str_equal(cycles->reason, clock->reason)) {
		strbuf_printf(text, "does not work: %s", clock->reason);
	} else if (clock->result == SAMPLING_WORKS && !host_has_core_pmu(check->host)) {
		strbuf_add_text(text, "works on cpu-clock only");
	} else {
		add_sampling("cpu-clock", clock, text);
		strbuf_add_text(text, "; ");
		add_sampling("cycles", cycles, text);
	}
}

static const struct fact {
	const char *label;
	void (*describe)(const struct host_check *check, struct strbuf *text);
} facts[] = {
	{ "CPU", describe_cpu },
	{ "Hypervisor", describe_hypervisor },
	{ "PMU", describe_pmu },
	{ "NMI watchdog", describe_watchdog },
	{ "Paranoid", describe_paranoid },
	{ "Capabilities", describe_capabilities },
	{ "May measure", describe_access },
	{ "Sampling", describe_sampling },
};

static void write_line(const char *label, enum text_style style, const char *text,
		       const struct text_output *out)
{
	OWNED_MEMORY char *padded = xasprintf("%-*s", LABEL_WIDTH, label);

	text_write_wrapped(out, style, padded, text);
}

/*
 * Only an expected count proves an event right; one that merely ticks may count anything. A
 * software event at 0 had no cause, as with migrations on one CPU, but a hardware event at 0 may
 * not be implemented.
 */
static enum text_style judge(const struct test_totals *totals, bool is_hardware,
			     struct strbuf *text)
{
	size_t silent = totals->opened - totals->ticking;
	bool is_suspect = is_hardware && silent;

	if (!totals->ticking && !totals->wrong) {
		strbuf_printf(text, "%s: 0 of %zu tick", silent ? "unproven" : "unavailable",
			      totals->tried);
		return STYLE_WARNING;
	}
	if (totals->wrong)
		strbuf_printf(text, "DO NOT TRUST: %zu of %zu known answer%s wrong", totals->wrong,
			      totals->wrong + totals->right, plural(totals->wrong + totals->right));
	else if (totals->right)
		strbuf_printf(text, "%s: %zu known answer%s right",
			      is_suspect ? "partly sound" : "sound", totals->right,
			      plural(totals->right));
	else
		strbuf_add_text(text, "unproven: no known answer");
	strbuf_printf(text, "; %zu of %zu tick", totals->ticking, totals->tried);
	if (silent)
		strbuf_printf(text, ", %zu at 0", silent);
	if (totals->flat)
		strbuf_printf(text, ", %zu flat", totals->flat);
	if (totals->wrong)
		return STYLE_BAD;
	return totals->right && !is_suspect ? STYLE_GOOD : STYLE_WARNING;
}

static void write_judgement(const struct test_totals *totals, bool is_hardware,
			    const struct text_output *out)
{
	SCOPED(strbuf) text = { 0 };

	if (!totals->tried)
		return;

	enum text_style style = judge(totals, is_hardware, &text);

	write_line(is_hardware ? "Hardware" : "Software", style, text.at, out);
}

void host_check_write_text(const struct host_check *check, const struct test_summary *summary,
			   const struct text_output *out)
{
	struct text_output prose = *out;

	if (!prose.width)
		prose.width = PROSE_WIDTH;
	fputc('\n', out->file);
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		SCOPED(strbuf) text = { 0 };

		facts[i].describe(check, &text);
		write_line(facts[i].label, STYLE_DIM, text.at, &prose);
	}
	if (summary) {
		write_judgement(&summary->software, false, &prose);
		write_judgement(&summary->hardware, true, &prose);
	}
	if (out->note_lines)
		return;
	if (check->remedies.len)
		fputc('\n', out->file);
	for (size_t i = 0; i < check->remedies.len; i++)
		text_write_hint(&prose, check->remedies.at[i]);
}
