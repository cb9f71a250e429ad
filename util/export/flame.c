#include "export/flame.h"

#include <math.h>

#include "base/str.h"
#include "profile/diff.h"

static enum flame_kind kind_of(const struct frame *frame)
{
	if (str_equal(frame->function, CUT_STACK_NAME))
		return FLAME_CUT;
	if (str_equal(frame->function, "[off-cpu]") || str_equal(frame->function, "[preempted]"))
		return FLAME_OFF_CPU;
	if (frame->inlined)
		return FLAME_INLINED;

	enum module_kind kind = module_kind(frame->source);

	if (kind == MODULE_KERNEL || kind == MODULE_KERNEL_MODULE)
		return FLAME_KERNEL;
	/* Stripped code may still be told apart by function, as "[unknown MODULE+OFFSET]". */
	return str_after(frame->function, "[unknown") ? FLAME_UNKNOWN : FLAME_USER;
}

static void add_frames(struct flame *flame, struct flame_side *side, struct interner *names)
{
	vector_for_each(const struct frame, frame, &side->tree->frames.all) {
		struct flame_frame shown = { frame->function, frame->module, kind_of(frame) };
		uint32_t id = flame->base.tree ? intern_string(names, shown.name) :
						 (uint32_t)flame->frames.len;

		if (id == flame->frames.len)
			vector_push(&flame->frames, shown);
		else if (side == &flame->now && flame->frames.at[id].kind == FLAME_INLINED)
			flame->frames.at[id] = shown;
		vector_push(&side->frame_ids, id);
	}
}

void flame_init(struct flame *flame, const struct export *export)
{
	SCOPED(interner) names = { 0 };

	*flame = (struct flame){ .now.tree = export->tree, .base.tree = export->base };
	add_frames(flame, &flame->now, &names);
	if (export->base)
		add_frames(flame, &flame->base, &names);
}

void flame_release(struct flame *flame)
{
	vector_release(&flame->frames);
	ids_release(&flame->now.frame_ids);
	ids_release(&flame->base.frame_ids);
}

size_t flame_base_event(const struct flame *flame, size_t event)
{
	const struct export_tree *now = flame->now.tree, *base = flame->base.tree;

	if (!base)
		return SIZE_MAX;
	if (event == now->event)
		return base->event;
	for (size_t i = 0; i < base->profile->events.len; i++)
		if (str_equal(base->profile->events.at[i].name,
			      now->profile->events.at[event].name))
			return i;
	return SIZE_MAX;
}

static bool counts_each(const struct export_tree *tree, size_t index)
{
	const struct profile_event *event = &tree->profile->events.at[index];

	return event->provenance != PROVENANCE_SAMPLED || event->period == event->samples;
}

bool flame_is_exact(const struct flame *flame, size_t event)
{
	size_t base = flame_base_event(flame, event);

	return counts_each(flame->now.tree, event) &&
	       (base == SIZE_MAX || counts_each(flame->base.tree, base));
}

uint64_t flame_tick_ns(const struct flame *flame, size_t event)
{
	size_t base = flame_base_event(flame, event);
	uint64_t now_ns = flame->now.tree->profile->events.at[event].tick_ns;

	if (base == SIZE_MAX)
		return now_ns;
	return MAX(now_ns, flame->base.tree->profile->events.at[base].tick_ns);
}

/* The number of samples is taken to be Poisson; a side with none could as well have had one. */
static double variance_of(struct cost cost, struct cost other, uint64_t tick_ns)
{
	if (tick_ns)
		return wall_time_variance(cost, tick_ns);

	struct cost known = cost.samples ? cost : other;
	double each = (double)known.period / (double)MAX(known.samples, 1);

	return each * each * (double)MAX(cost.samples, 1);
}

double flame_change(struct cost now, struct cost base, bool exact, uint64_t tick_ns)
{
	double variance = variance_of(now, base, tick_ns) + variance_of(base, now, tick_ns);
	double noise = exact ? 0 : NOISE_DEVIATIONS * sqrt(variance);
	double difference = (double)now.period - (double)base.period;

	return fabs(difference) <= noise ? 0 : difference / (double)MAX(now.period, base.period);
}
