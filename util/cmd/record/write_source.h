/* Writes the records of a run that is over as a whole recording. For the main thread. */
#pragma once

#include "data/writer.h"

/*
 * Begins and finishes `writer`. The records are in order, and the evlist of `recording` describes
 * them; it gains the build ids and the names of their code.
 */
bool write_source(struct record_source *source, struct recording *recording,
		  struct data_writer *writer, struct error *err);
