/* Every name under which a view may show a location. It starts as { 0 }. One thread. */
#pragma once

#include "base/strbuf.h"
#include "profile/profile.h"

struct code_names {
	struct strings all; /* each function below replaces them */
	struct strbuf unknown;
};

void code_names_of_dso(struct code_names *names, struct dso *dso, uint64_t file_offset);
/*
 * At depth 0 is the function that holds the code, at 1 one that is inlined into that, and so on.
 * Returns false if there is none so deep.
 */
bool code_names_of_function(struct code_names *names, struct dso *dso, uint64_t file_offset,
			    size_t depth);
void code_names_release(struct code_names *names);
