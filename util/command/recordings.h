/* The options that choose recordings and their samples, for every command that reads some. */
#pragma once

#include "cli/command.h"
#include "command/filter.h"
#include "command/path.h"
#include "command/symbols.h"
#include "profile/load.h"

struct recording_options {
	struct strings inputs;
	struct filter_options filter;
	struct symbol_search search;
};

extern const struct option_spec recording_option_specs[];

/* It starts as { 0 }, and borrows the paths. */
struct recordings {
	struct strings paths; /* from -i and then the operands; never empty */
	struct filter filter;
	struct symbol_search search;
};

/* A failure is one of usage. */
bool recording_options_resolve(const struct recording_options *options, struct operands operands,
			       struct recordings *recordings, struct error *err);
void recordings_release(struct recordings *recordings);

/* Refuses more than one, for a command that cannot merge them. */
bool recordings_check_single(const struct recordings *recordings, const char *command,
			     struct error *err);
/* Refuses a --time that would be another span in each of several recordings. */
bool recordings_check_shared_times(const struct recordings *recordings, struct error *err);
/* Several are merged. `details` is a set of enum profile_detail. */
struct profile *recordings_load(struct recordings *recordings, unsigned details, struct error *err);
