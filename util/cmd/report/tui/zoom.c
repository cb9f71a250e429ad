/* Runs the browser's query on one thread or one dso. */
#include "cmd/report/tui/zoom.h"

#include "cmd/report/input_spread.h"

static void narrow(struct profile *part, const struct profile *profile, const struct zoom *zoom)
{
	SCOPED(filter) filter = { 0 };

	*part = *profile;
	memset(&part->entries, 0, sizeof(part->entries));
	part->notes = (struct notes){ 0 };
	vector_for_each(const struct hist_entry, entry, &profile->entries)
		vector_push(&part->entries, *entry);
	if (zoom->has_thread)
		vector_push(&filter.tids, zoom->tid);
	if (zoom->dso)
		name_list_add(&filter.dsos, zoom->dso);
	filter_apply(&filter, part);

	/* Drops the filter's notes, as the heading shows the zoom. */
	notes_release(&part->notes);
	part->notes = (struct notes){ 0 };
	notes_append(&part->notes, &profile->notes);
}

void zoomed_query_run(struct zoomed_query *zoomed, const struct profile *profile,
		      const struct query_request *request, const struct zoom *zoom)
{
	struct query_request narrowed = *request;

	zoomed_query_release(zoomed);
	zoomed->filter = *request->filter;
	if (zoom->dso) {
		name_list_add(&zoomed->dso, zoom->dso);
		zoomed->filter.dsos = zoomed->dso;
	}
	narrowed.filter = &zoomed->filter;
	if (zoom->has_thread || zoom->dso) {
		narrow(&zoomed->part, profile, zoom);
		profile = &zoomed->part;
	}
	query_run(&zoomed->query, profile, &narrowed);
	/* The ranges are of whole inputs. */
	if (profile != &zoomed->part)
		query_find_ranges(&zoomed->query);
}

void zoomed_query_release(struct zoomed_query *zoomed)
{
	query_release(&zoomed->query);
	vector_release(&zoomed->part.entries);
	notes_release(&zoomed->part.notes);
	name_list_release(&zoomed->dso);
	*zoomed = (struct zoomed_query){ 0 };
}

void zoom_release(struct zoom *zoom)
{
	free(zoom->comm);
	free(zoom->dso);
	*zoom = (struct zoom){ 0 };
}
