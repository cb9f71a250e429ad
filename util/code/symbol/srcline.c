/* Looks up source frames among those embedded in the recording, and then asks the DSO's kind. */
#include "code/symbol/srcline.h"

#include "code/symbol/dso_private.h"

struct source_frames dso_find_embedded_source(struct dso *dso, uint64_t file_offset)
{
	const struct source_frames none = { 0 };

	if (!dso->embedded_source.is_sought)
		dso->embedded_source.all = dso_embedded(dso);
	dso->embedded_source.is_sought = true;

	const struct embedded_dso *embedded = dso->embedded_source.all;

	if (!embedded || !embedded->frame_count)
		return none;

	const struct embedded_frame *at = embedded->frames, *end = at + embedded->frame_count;

	for (const struct embedded_frame *high = end; at < high;) {
		const struct embedded_frame *middle = at + (high - at) / 2;

		if (middle->file_offset < file_offset)
			at = middle + 1;
		else
			high = middle;
	}
	dso->embedded_source.found.len = 0;
	for (; at < end && at->file_offset == file_offset; at++)
		vector_push(&dso->embedded_source.found,
			    (struct source_frame){ at->function, at->path, at->line });
	if (!dso->embedded_source.found.len)
		return none;

	struct source_frame *outermost = vector_last(&dso->embedded_source.found);

	outermost->other_lines = take(&outermost->function);
	return (struct source_frames){ dso->embedded_source.found.at,
				       dso->embedded_source.found.len };
}

struct source_frames dso_find_source(struct dso *dso, uint64_t file_offset, bool with_lines)
{
	static const struct source_frame unknown;
	struct source_frames frames = dso_find_embedded_source(dso, file_offset);

	if (!frames.len && dso->ops->find_source)
		frames = dso->ops->find_source(dso, file_offset, with_lines);
	return frames.len ? frames : (struct source_frames){ &unknown, 1 };
}

const struct note *dso_source_problem(const struct dso *dso)
{
	return dso->ops->source_problem ? dso->ops->source_problem(dso) : NULL;
}
