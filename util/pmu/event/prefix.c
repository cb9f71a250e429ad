/* Resolves PMU::EVENT, as pfmon and PAPI print events. PMU is libpfm4's name for the PMU. */
#include "arch/model.h"
#include "base/str.h"
#include "pmu/event/provider.h"

static const struct cpu_model *model_of_prefix(const char *prefix, struct host *host)
{
	host_models_for_each(model, host)
		if (str_equal_nocase(model->libpfm_name, prefix))
			return model;
	return NULL;
}

static bool not_in_table_error(const struct event_spec *spec, struct host *host, struct error *err)
{
	struct suggestions suggestions = { .typed = spec->name.text };

	error_set(err, 0, "unknown event '%s'", spec->text);
	providers_hint(spec, host, &suggestions, err);
	return error_hint(err, "'pmt list native' shows the events");
}

bool prefixed_resolve(const struct event_spec *spec, struct host *host,
		      struct resolution *resolution, struct error *err)
{
	const struct cpu_model *named = model_of_prefix(spec->prefix.text, host);
	const struct cpu_model *own = host_model(host);
	bool in_table = named && own && named->identity.arch == own->identity.arch &&
			named->identity.family == own->identity.family;
	enum lookup lookup = LOOKUP_UNKNOWN;

	if (in_table)
		lookup = native_provider.resolve(spec, host, resolution, err);
	else if (str_equal_nocase(spec->prefix.text, "perf"))
		lookup = generic_provider.resolve(spec, host, resolution, err);
	if (lookup == LOOKUP_UNKNOWN && !in_table)
		lookup = libpfm_provider.resolve(spec, host, resolution, err);
	if (lookup != LOOKUP_UNKNOWN)
		return lookup == LOOKUP_FOUND;
	if (in_table)
		return not_in_table_error(spec, host, err);
	error_set(err, 0, "unknown event '%s'", spec->text);
	if (named)
		return error_hint(err, "%s:: is another CPU: %s (--model %s)", spec->prefix.text,
				  named->title, named->name);
	libpfm_provider.hint_unknown(spec, host, err);
	return error_hint(err, "try it without '%s::', or see 'pmt list'", spec->prefix.text);
}
