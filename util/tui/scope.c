#include "tui/scope.h"

#include "profile/range.h"

static void narrow(struct profile *part, const struct profile *profile, const struct zoom *zoom)
{
	SCOPED(filter) filter = { 0 };

	*part = *profile;
	memset(&part->weights, 0, sizeof(part->weights));
	part->notes = (struct notes){ 0 };
	vector_for_each(const struct weight, weight, &profile->weights)
		vector_push(&part->weights, *weight);
	if (zoom->has_thread)
		vector_push(&filter.tids, zoom->tid);
	if (zoom->module)
		vector_push(&filter.dsos, zoom->module);
	filter_apply(&filter, part);

	/* The heading tells of the zoom. */
	notes_release(&part->notes);
	part->notes = (struct notes){ 0 };
	notes_append(&part->notes, &profile->notes);
}

void scope_query(struct scope *scope, const struct profile *profile,
		 const struct query_request *request, const struct zoom *zoom)
{
	struct query_request zoomed = *request;

	scope_release(scope);
	scope->filter = *request->filter;
	scope->module = zoom->module;
	if (zoom->module)
		scope->filter.dsos = (struct strings){ &scope->module, 1 };
	zoomed.filter = &scope->filter;
	if (zoom->has_thread || zoom->module) {
		narrow(&scope->part, profile, zoom);
		profile = &scope->part;
	}
	query_run(&scope->query, profile, &zoomed);
	/* The ranges are of whole inputs. */
	if (profile != &scope->part)
		query_find_ranges(&scope->query);
}

void scope_release(struct scope *scope)
{
	query_release(&scope->query);
	vector_release(&scope->part.weights);
	notes_release(&scope->part.notes);
	*scope = (struct scope){ 0 };
}

void zoom_release(struct zoom *zoom)
{
	free(zoom->comm);
	free(zoom->module);
	*zoom = (struct zoom){ 0 };
}
