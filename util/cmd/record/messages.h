/* What pmt record says on stderr, before and after a run. For the main thread. */
#pragma once

#include "cmd/record/options.h"
#include "cmd/record/recorder.h"
#include "cmd/record/simulate.h"

/* The sampler's notes and, if `verbose`, its events. */
void record_print_opening(const struct sampler *sampler, bool verbose);
/* Notes, even with -q, that an event given to -e was replaced. */
void record_print_substitution(const struct sampler *sampler);
/* The options of sampling that a simulation has no use for. */
void record_print_unused_options(const struct sampling_options *options);
/* What became of the file, in full: these notes are stored nowhere, and may hold its new path. */
void record_print_file_notes(const struct data_writer *writer);
/* What was written to `path`, its caveats, and the command that shows it. */
void record_print_sampled(const char *path, const struct recorder_request *run,
			  const struct pipeline *pipeline, const struct strings *metrics);
void record_print_simulated(const char *path, const struct recording *recording,
			    const struct data_writer *writer, const struct replay *replay,
			    const struct strings *metrics);
