/* Gives the frames of a profile and its base common ids, and a kind for their colour. */
#include "cmd/export/flame.h"

#include "base/str.h"

static enum flame_kind kind_of(const struct frame *frame)
{
	if (str_equal(frame->function, CUT_STACK_NAME))
		return FLAME_CUT;
	if (str_equal(frame->function, UNSAMPLED_NAME))
		return FLAME_UNSAMPLED;
	if (str_equal(frame->function, wait_mark_name(WAIT_BLOCKED)) ||
	    str_equal(frame->function, wait_mark_name(WAIT_PREEMPTED)))
		return FLAME_OFF_CPU;
	if (frame->inlined)
		return FLAME_INLINED;
	if (dso_in_kernel(frame->source))
		return FLAME_KERNEL;
	/* Stripped code may still be told apart by function, as "[unknown MODULE+OFFSET]". */
	return str_after(frame->function, "[unknown") ? FLAME_UNKNOWN : FLAME_USER;
}

static void add_frames(struct flame *flame, struct flame_side *side, struct interner *names)
{
	vector_for_each(const struct frame, frame, &side->tree->frames.all) {
		struct flame_frame shown = { frame->function, frame->dso, kind_of(frame) };
		uint32_t id = (uint32_t)flame->frames.len;

		if (flame->base.tree) {
			shown.name = event_pair_function_name(shown.name, &flame->arena);
			id = intern_string(names, shown.name);
		}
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

	*flame = (struct flame){ export, .now.tree = export->tree, .base.tree = export->base };
	add_frames(flame, &flame->now, &names);
	if (export->base)
		add_frames(flame, &flame->base, &names);
}

void flame_release(struct flame *flame)
{
	vector_release(&flame->frames);
	ids_release(&flame->now.frame_ids);
	ids_release(&flame->base.frame_ids);
	arena_release(&flame->arena);
}
