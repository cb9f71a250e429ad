/* mem:ADDRESS[/LENGTH][:ACCESS], a hardware breakpoint. */
#include <linux/hw_breakpoint.h>

#include "base/str.h"
#include "pmu/event/provider.h"

static enum lookup refuse(const struct event_spec *spec, size_t offset, const char *fault,
			  struct error *err)
{
	error_set(err, 0, "bad breakpoint '%s': %s", spec->text, fault);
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
		return refuse(spec, spec->name.offset + strlen("mem"), "it has no address", err);

	const struct spec_word *place = spec->qualifiers.at, *access = place + 1;
	size_t digits = strcspn(place->text, "/");
	uint64_t address, length = HW_BREAKPOINT_LEN_4;
	uint32_t type = HW_BREAKPOINT_RW;

	if (!parse_u64(arena_strndup(resolution->arena, place->text, digits), &address))
		return refuse(spec, place->offset, "the address is not a 64-bit number", err);
	resolution_consume(resolution, 0);
	if (spec->qualifiers.len > 1 && access_of(access->text)) {
		size_t valid = strspn(access->text, "rwx");

		type = access_of(access->text);
		if (access->text[valid])
			return refuse(spec, access->offset + valid,
				      "modifiers go after another colon", err);
		if (type & HW_BREAKPOINT_X && type != HW_BREAKPOINT_X)
			return refuse(spec, access->offset, "x does not combine with r or w", err);
		resolution_consume(resolution, 1);
	}
	if (type == HW_BREAKPOINT_X && host_cpu(host)->arch != ARCH_ARM64)
		length = sizeof(long);
	if (place->text[digits] && (!parse_u64(place->text + digits + 1, &length) || !length))
		return refuse(spec, place->offset + digits + 1,
			      "the length is not a number of bytes", err);
	resolution_add(resolution, PERF_TYPE_BREAKPOINT, 0);

	struct perf_event_attr *attr = &vector_last(&resolution->events)->attr;

	attr->bp_type = type;
	attr->bp_addr = address;
	attr->bp_len = length;
	return LOOKUP_FOUND;
}

const struct name_provider breakpoint_provider = { .resolve = resolve_breakpoint };
