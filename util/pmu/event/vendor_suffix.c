/* Reads the suffixes that Intel's formulas and pfmon put on an event's name. */
#include "base/str.h"
#include "pmu/event/vendor.h"

static const struct spelling {
	const char *key, *core_field, *uncore_field;
	bool is_flag; /* it needs no value */
	unsigned shift;
} spellings[] = {
	{ "c", "cmask", "thresh" },
	{ "e", "edge", "edge", true },
	{ "eq", "eq", "eq" },
	{ "i", "inv", "inv", true },
	{ "t", "any", "any", true },
	{ "ocr_msr_val", "config1", "config1" },
	{ "opc", "opc", "filter_opc" },
	{ "tid", "tid", "filter_tid" },
	{ "filter1", "filter1", "config1", .shift = 32 },
};

bool vendor_suffix_parse(const char *text, bool is_uncore, struct arena *arena,
			 struct vendor_suffix *suffix)
{
	const char *equals = strchr(text, '=');
	size_t length = equals ? (size_t)(equals - text) : strcspn(text, "0123456789");
	const char *key = arena_strndup(arena, text, length);
	const char *number = equals ? equals + 1 : text + length;

	*suffix = (struct vendor_suffix){ key, 1 };
	if ((equals || *number) && !parse_u64(number, &suffix->value))
		return false;
	/* In pfmon, u=1 is user mode. */
	if (str_equal_nocase(key, "u")) {
		suffix->field = "umask";
		return !equals && *number;
	}
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		const struct spelling *spelling = &spellings[i];

		if (!str_equal_nocase(key, spelling->key))
			continue;
		suffix->field = is_uncore ? spelling->uncore_field : spelling->core_field;
		if (suffix->value > UINT64_MAX >> spelling->shift)
			return false;
		suffix->value <<= spelling->shift;
		return *number || spelling->is_flag;
	}
	return equals;
}
