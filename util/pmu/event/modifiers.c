/* Parses perf's modifier letters and applies them to an attr. */
#include "pmu/event/modifiers.h"

#define MAX_PRECISE 3

static const struct modifier {
	char letter;
	size_t flag_offset;
} letters[] = {
	{ 'u', offsetof(struct modifiers, user) },
	{ 'k', offsetof(struct modifiers, kernel) },
	{ 'h', offsetof(struct modifiers, hypervisor) },
	{ 'G', offsetof(struct modifiers, guest) },
	{ 'H', offsetof(struct modifiers, host) },
	{ 'P', offsetof(struct modifiers, precise_max) },
	{ 'D', offsetof(struct modifiers, pinned) },
	{ 'e', offsetof(struct modifiers, exclusive) },
	{ 'W', offsetof(struct modifiers, weak_group) },
	{ 'I', offsetof(struct modifiers, not_idle) },
	{ 'S', offsetof(struct modifiers, reads_group) },
};

static bool set_letter(struct modifiers *modifiers, char letter)
{
	if (letter == 'p')
		return ++modifiers->precise <= MAX_PRECISE;
	for (size_t i = 0; i < ARRAY_SIZE(letters); i++) {
		if (letters[i].letter == letter) {
			*(bool *)((char *)modifiers + letters[i].flag_offset) = true;
			return true;
		}
	}
	return false;
}

static bool syntax_error(const struct event_spec *spec, size_t offset, struct error *err)
{
	char letter = spec->list[offset];

	if (letter == 'p')
		error_set(err, 0, "'%s' asks for more precision than ppp", spec->text);
	else if (strchr("bR", letter))
		error_set(err, 0, "pmt does not have perf's modifier '%c'", letter);
	else
		error_set(err, 0, "unknown modifier '%c' in '%s'", letter, spec->text);
	error_point_at(err, spec->list, offset);
	return error_hint(err, "use u (user), k (kernel), h (hypervisor), p to ppp or P (precise), "
			       "G (guest), H (host), D (pinned) or W (weak group)");
}

static bool parse_word(struct modifiers *modifiers, const struct event_spec *spec,
		       const struct spec_word *word, struct error *err)
{
	for (size_t i = 0; word->text[i]; i++)
		if (!set_letter(modifiers, word->text[i]))
			return syntax_error(spec, word->offset + i, err);
	return true;
}

bool modifiers_parse(struct modifiers *modifiers, const struct event_spec *spec, uint64_t consumed,
		     struct error *err)
{
	for (size_t i = 0; i < spec->qualifiers.len; i++)
		if (!(consumed >> i & 1) &&
		    !parse_word(modifiers, spec, &spec->qualifiers.at[i], err))
			return false;
	vector_for_each(const struct spec_word, word, &spec->group_modifiers)
		if (!parse_word(modifiers, spec, word, err))
			return false;
	return true;
}

/* :u, :k and :h add to the levels that the name chose, as with OProfile's KERNEL:USER fields. */
static void apply_levels(const struct modifiers *modifiers, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (!modifiers->user && !modifiers->kernel && !modifiers->hypervisor)
		return;
	if (!event->levels_given)
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
	attr->exclude_user &= !modifiers->user;
	attr->exclude_kernel &= !modifiers->kernel;
	attr->exclude_hv &= !modifiers->hypervisor;
	event->levels_given = true;
}

void modifiers_apply(const struct modifiers *modifiers, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	apply_levels(modifiers, event);
	attr->exclude_host |= modifiers->guest && !modifiers->host;
	attr->exclude_guest |= modifiers->host && !modifiers->guest;
	attr->exclude_idle |= modifiers->not_idle;
	attr->pinned |= modifiers->pinned;
	attr->exclusive |= modifiers->exclusive;
	if (modifiers->precise)
		attr->precise_ip = modifiers->precise & MAX_PRECISE;
	event->precise_max |= modifiers->precise_max;
	event->weak_group |= modifiers->weak_group;
	event->reads_group |= modifiers->reads_group;
}
