/* Resolves rNNNN: a code from the CPU's manual, which reaches the kernel exactly as typed. */
#include "base/str.h"
#include "pmu/event/provider.h"
#include "pmu/event/raw_check.h"

static enum lookup resolve_raw(const struct event_spec *spec, struct host *host,
			       struct resolution *resolution, struct error *err)
{
	const char *name = spec->name.text;
	const char *digits = name + (strncasecmp(name, "r0x", 3) == 0 ? 3 : 1);
	size_t length = strspn(digits, "0123456789abcdefABCDEF");
	bool starts_as_number = name[1] >= '0' && name[1] <= '9';
	bool is_hexadecimal = length && !digits[length];
	uint64_t config;

	if ((name[0] != 'r' && name[0] != 'R') || !(is_hexadecimal || starts_as_number))
		return LOOKUP_UNKNOWN;
	if (is_hexadecimal && parse_digits(digits, length, 16, &config)) {
		resolution_add(resolution, PERF_TYPE_RAW, config);
		raw_code_check(host, name, config, resolution);
		return LOOKUP_FOUND;
	}
	error_set(err, 0, "raw event '%s' is %s", name,
		  is_hexadecimal ? "wider than 64 bits" : "not hexadecimal");
	error_point_at(err, spec->list,
		       spec->name.offset + (size_t)(digits - name) + (is_hexadecimal ? 0 : length));
	error_hint(err, "write r and up to 16 hexadecimal digits, as in r1a8");
	return LOOKUP_FAILED;
}

const struct name_provider raw_provider = { .resolve = resolve_raw };
