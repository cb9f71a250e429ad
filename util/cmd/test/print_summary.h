/* What closes a self-test: the machine, how far to trust it, and the remedies. */
#pragma once

#include "base/table/text.h"
#include "cmd/test/host_check.h"
#include "cmd/test/summary.h"

/* `trust` is NULL if the events had no workload of their own. The caller checks the stream. */
void survey_write_text(const struct survey *survey, const struct trust *trust,
		       const struct text_output *out);
