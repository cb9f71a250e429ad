/* Resolves mem:ADDRESS[/LENGTH][:ACCESS], a hardware breakpoint. */
#include <linux/hw_breakpoint.h>

#include "base/str.h"
#include "pmu/event/provider.h"

static enum lookup syntax_error(const struct event_spec *spec, size_t offset, const char *problem,
				struct error *err)
{
	error_set(err, 0, "bad breakpoint '%s': %s", spec->text, problem);
	error_point_at(err, spec->list, offset);
	error_hint(err, "write mem:ADDRESS[/LENGTH][:rwx], as in mem:0x404028/8:w");
	return LOOKUP_FAILED;
}

static uint32_t access_of(const char *letters)
{
	return (strchr(letters, 'r') ? HW_BREAKPOINT_R : 0) |
	       (strchr(letters, 'w') ? HW_BREAKPOINT_W : 0) |
	       (strchr(letters, 'x') ? HW_BREAKPOINT_X : 0);
}

static enum lookup resolve_breakpoint(const struct event_spec *spec, struct host *host,
				      struct resolution *resolution, struct error *err)
{
	if (!str_equal_nocase(spec->name.text, "mem"))
		return LOOKUP_UNKNOWN;
	if (!spec->qualifiers.len)
		return syntax_error(spec, spec->name.offset + strlen("mem"), "it has no address",
				    err);

	const struct spec_word *location = spec->qualifiers.at, *access = location + 1;
	size_t digits = strcspn(location->text, "/");
	uint64_t address, length = HW_BREAKPOINT_LEN_4;
	uint32_t type = HW_BREAKPOINT_RW;

	if (!parse_u64(arena_strndup(resolution->arena, location->text, digits), &address))
		return syntax_error(spec, location->offset, "the address is not a 64-bit number",
				    err);
	resolution_consume(resolution, 0);
	if (spec->qualifiers.len > 1 && access_of(access->text)) {
		size_t valid = strspn(access->text, "rwx");

		type = access_of(access->text);
		if (access->text[valid])
			return syntax_error(spec, access->offset + valid,
					    "modifiers go after another colon", err);
		if (type & HW_BREAKPOINT_X && type != HW_BREAKPOINT_X)
			return syntax_error(spec, access->offset, "x does not combine with r or w",
					    err);
		resolution_consume(resolution, 1);
	}
	if (type == HW_BREAKPOINT_X && host_cpu(host)->arch != ARCH_ARM64)
		length = sizeof(long);
	if (location->text[digits] && (!parse_u64(location->text + digits + 1, &length) || !length))
		return syntax_error(spec, location->offset + digits + 1,
				    "the length is not a number of bytes", err);
	resolution_add(resolution, PERF_TYPE_BREAKPOINT, 0);

	struct perf_event_attr *attr = &vector_last(&resolution->events)->attr;

	attr->bp_type = type;
	attr->bp_addr = address;
	attr->bp_len = length;
	return LOOKUP_FOUND;
}

const struct name_provider breakpoint_provider = { .resolve = resolve_breakpoint };
