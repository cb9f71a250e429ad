/*
 * Several recordings as one profile. They are read one at a time, so memory follows the distinct
 * stacks and not the number of files. Only events of the same name and kind are added together.
 * The caller owns the result. Threads are as for profile_load().
 */
#pragma once

#include "profile/load.h"

/*
 * Reads each of `paths` as `request` says, whose own path is ignored. A single path is simply
 * loaded.
 */
struct profile *profile_load_merged(const struct load_request *request, const struct strings *paths,
				    struct error *err);
/*
 * Makes `part` a view of what one input added to a merged profile. It borrows all but its entries,
 * which the caller releases. Returns false if those were not kept.
 */
bool profile_part(const struct profile *merged, uint32_t input, struct profile *part);
