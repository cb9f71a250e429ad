/* Prints the end of pmt test: the host, how far its counters can be trusted, and the remedies. */
#pragma once

#include "base/table/text.h"
#include "cmd/test/host_check.h"
#include "cmd/test/summary.h"

/* `summary` is NULL if the user's command was the workload. The caller checks the stream. */
void host_check_write_text(const struct host_check *check, const struct test_summary *summary,
			   const struct text_output *out);
