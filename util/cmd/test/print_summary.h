/* What closes a self-test: the machine, how far to trust it, and the remedies. */
#pragma once

#include "base/table/text.h"
#include "cmd/test/host_check.h"
#include "cmd/test/summary.h"

/* `trust` is NULL if the events had no workload of their own. The caller checks the stream. */
void host_check_write_text(const struct host_check *survey, const struct test_summary *trust,
			   const struct text_output *out);
