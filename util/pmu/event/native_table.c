/* Looks up names in a built-in CPU table, and gets and sets the fields of a raw code. */
#include "pmu/event/native_table.h"

#include "base/str.h"

#define INTEL_LOAD_LATENCY_EVENT 0xcd

const struct native_field native_fields[] = {
	{ "c", "cmask", 24, 8, false },	   { "i", "inv", 23, 1, false },
	{ "e", "edge", 18, 1, false },	   { "t", "any", 21, 1, false },
	{ "intx", "in_tx", 32, 1, false }, { "intxcp", "in_tx_cp", 33, 1, false },
	{ "ldlat", "ldlat", 0, 16, true }, { 0 },
};

const struct model_event *native_event_named(const struct cpu_model *model, const char *name)
{
	model_entries_for_each(model_event, event, model, model->events) {
		if (str_equal_nocase(event->name, name))
			return event;
	}
	return NULL;
}

const struct model_mask *native_mask_named(const struct cpu_model *model,
					   const struct model_event *event, const char *name)
{
	model_entries_for_each(model_mask, mask, model, event ? event->masks : NULL) {
		if (str_equal_nocase(mask->name, name))
			return mask;
	}
	return NULL;
}

const struct model_name *native_name_in(const struct cpu_model *model,
					const struct model_name *names, const char *name)
{
	const struct model_name *found = NULL;

	model_entries_for_each(model_name, entry, model, names) {
		if (str_equal_nocase(entry->name, name) && (!found || str_equal(entry->name, name)))
			found = entry;
	}
	return found;
}

const struct model_name *native_name_under(const struct cpu_model *model,
					   const struct model_name *names, const char *event)
{
	size_t length = strlen(event);

	model_entries_for_each(model_name, entry, model, names) {
		if (strncasecmp(entry->name, event, length) == 0 && entry->name[length] == '.')
			return entry;
	}
	return NULL;
}

bool native_has_format(const struct cpu_model *model, const char *name)
{
	for (const struct model_file *format = model->formats; format->name; format++)
		if (str_equal(format->name, name))
			return true;
	return false;
}

uint64_t native_event_number(const struct cpu_model *model, uint64_t config)
{
	if (!native_has_format(model, "umask"))
		return config & 0xfffff;
	/* Bits 32 and up are the rest of the number on AMD, and select transactions on Intel. */
	if (native_has_format(model, "any"))
		return config & 0xff;
	return (config & 0xff) | (config >> 24 & 0xf00);
}

bool native_field_applies(const struct cpu_model *model, const struct native_field *field,
			  struct native_code code)
{
	return native_has_format(model, field->name) &&
	       (!field->in_config1 ||
		native_event_number(model, code.config) == INTEL_LOAD_LATENCY_EVENT);
}

static uint64_t field_limit(const struct native_field *field)
{
	return (1ULL << field->width) - 1;
}

uint64_t native_field_get(const struct native_field *field, struct native_code code)
{
	return (field->in_config1 ? code.config1 : code.config) >> field->shift &
	       field_limit(field);
}

void native_field_set(const struct native_field *field, struct native_code *code, uint64_t value)
{
	uint64_t *config = field->in_config1 ? &code->config1 : &code->config;

	*config = (*config & ~(field_limit(field) << field->shift)) | value << field->shift;
}
