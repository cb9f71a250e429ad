/* Tests that the codes of the built-in CPU tables decode to names that encode back to them. */
#include "pmu/event/decode.h"

#include <inttypes.h>

#include "pmu/event/event.h"
#include "pmu/event/native_table.h"
#include "pmu/event/parse_events.h"
#include "unit.h"

struct trial {
	struct host *host;
	uint64_t seed;
	size_t checked;
};

static uint64_t random_below(struct trial *trial, uint64_t limit)
{
	trial->seed = trial->seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (trial->seed >> 33) % limit;
}

static bool parse(struct trial *trial, const char *spec, struct native_code *code)
{
	SCOPED(event_list) list = { 0 };
	struct error err;

	if (!event_list_parse(&list, trial->host, spec, &err))
		return false;
	assert_int_equal(list.events.len, 1);
	assert_int_equal(list.events.at[0].attr.type, PERF_TYPE_RAW);
	*code = (struct native_code){ list.events.at[0].attr.config,
				      list.events.at[0].attr.config1 };
	return true;
}

static void assert_parses_to(struct trial *trial, const char *spec, struct native_code code)
{
	struct native_code again;

	if (!parse(trial, spec, &again) || !native_code_equal(code, again))
		fail_msg("%s is not %" PRIx64 "/%" PRIx64, spec, code.config, code.config1);
}

/* Returns false for a spec that does not parse. */
static bool round_trip(struct trial *trial, const char *spec)
{
	SCOPED(decoding) decoding = { 0 };
	struct native_code code;

	if (!parse(trial, spec, &code))
		return false;
	decoding_init_on(&decoding, trial->host, NULL, code.config, code.config1);
	if (!decoding.spec)
		fail_msg("%s does not decode", spec);
	assert_int_equal(decoding.undefined_mask, 0);
	assert_parses_to(trial, decoding.spec, code);
	for (size_t i = 0; i < decoding.other_names.len; i++)
		assert_parses_to(trial, decoding.other_names.at[i], code);
	trial->checked++;
	return true;
}

static void try_random_spec(struct trial *trial, const struct model_event *event)
{
	static const char *const flags[] = { ":i=1", ":e=1", ":t=1", ":intx=1", ":ldlat=77" };
	SCOPED(strbuf) spec = { 0 };
	size_t masks = 0;

	while (event->masks && event->masks[masks].name)
		masks++;
	strbuf_add_text(&spec, event->name);
	for (uint64_t left = masks ? random_below(trial, 4) : 0; left; left--)
		strbuf_add_item(&spec, ":", event->masks[random_below(trial, masks)].name);
	if (random_below(trial, 2))
		strbuf_printf(&spec, ":c=%" PRIu64, random_below(trial, 256));
	if (random_below(trial, 2))
		strbuf_add_text(&spec, flags[random_below(trial, ARRAY_SIZE(flags))]);
	round_trip(trial, spec.at);
}

static void try_event(struct trial *trial, const struct model_event *event)
{
	assert_true(round_trip(trial, event->name) || event->masks);
	model_entries_for_each(model_mask, mask, host_model(trial->host), event->masks) {
		OWNED_MEMORY char *spec = xasprintf("%s:%s", event->name, mask->name);

		assert_true(round_trip(trial, spec));
	}
	for (int i = 0; i < (event->masks ? 12 : 2); i++)
		try_random_spec(trial, event);
}

TEST(decoding_parses_back)
{
	OWNED(host) *any = host_new();

	host_models_for_each(model, any) {
		OWNED(host) *host = host_new();
		struct trial trial = { .host = host, .seed = 2009 };
		struct error err;

		assert_true(host_set_model(host, model->name, NULL, &err));
		model_entries_for_each(model_event, event, model, model->events)
			try_event(&trial, event);
		model_entries_for_each(model_name, entry, model, model->vendor_names)
			assert_true(round_trip(&trial, entry->name));
		model_entries_for_each(model_name, entry, model, model->oprofile_names)
			round_trip(&trial, entry->name);
		assert_true(trial.checked > 0);
	}
}

/* The name lies in the built-in tables, and outlasts the host. */
static const char *detected_on(const struct cpu_identity *cpu)
{
	OWNED(host) *host = host_new_with_cpu(cpu);

	return host_model(host) ? host_model(host)->name : "none";
}

static const char *detected(enum arch arch, const char *vendor, uint32_t family, uint32_t number)
{
	struct cpu_identity cpu = { .arch = arch, .family = family, .model = number };

	memcpy(cpu.vendor, vendor, strlen(vendor) + 1);
	return detected_on(&cpu);
}

TEST(cpus_are_detected)
{
	OWNED(host) *any = host_new();

	host_models_for_each(model, any)
		assert_string_equal(detected_on(&model->identity), model->name);
	assert_string_equal(detected(ARCH_X86_64, "AuthenticAMD", 16, 10), "barcelona");
	assert_string_equal(detected(ARCH_X86_64, "AuthenticAMD", 25, 1), "none");
	assert_string_equal(detected(ARCH_X86_64, "GenuineIntel", 6, 70), "haswell");
	assert_string_equal(detected(ARCH_X86_64, "GenuineIntel", 6, 61), "none");
	assert_string_equal(detected(ARCH_POWERPC, "", 0, 0x4a), "power7");
	assert_string_equal(detected(ARCH_POWERPC, "", 0, 0x4d), "none");
}

RUN_TESTS(cmocka_unit_test(decoding_parses_back), cmocka_unit_test(cpus_are_detected))
