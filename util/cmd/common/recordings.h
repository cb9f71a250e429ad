/* The options that choose recordings and their samples, for every command that reads some. */
#pragma once

#include "base/cli/command.h"
#include "cmd/common/filter_options.h"
#include "cmd/common/output_path.h"
#include "cmd/common/symbol_options.h"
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
	const char *event; /* the name given to -e, or NULL; the caller sets it */
};

/*
 * What to read when no file is named: "-" for a recording that is piped or redirected to pmt, and
 * else perf.data. It prints a note if standard input might have been meant.
 */
const char *recordings_default_path(void);
/* A failure is a usage error. */
bool recording_options_resolve(const struct recording_options *options, struct operands operands,
			       struct recordings *recordings, struct error *err);
void recordings_release(struct recordings *recordings);

/* The first recording, for a title. */
const char *recordings_name(const struct recordings *recordings);
/* Refuses more than one, for a command that cannot merge them. */
bool recordings_check_single(const struct recordings *recordings, const char *command,
			     struct error *err);
/* Refuses a --time that would mean a different span in each of several recordings. */
bool recordings_check_shared_times(const struct recordings *recordings, struct error *err);
/* Loads the recordings into one profile. `details` is a set of enum profile_detail. */
struct profile *recordings_load(struct recordings *recordings, unsigned details, struct error *err);
