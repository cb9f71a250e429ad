/* Prints the results of pmt test, without their notes. The caller checks the stream. */
#pragma once

#include "base/table/text.h"
#include "cmd/test/selftest.h"

void selftest_write_text(const struct selftest *selftest, bool verbose,
			 const struct text_output *out);
void selftest_write_json(const struct selftest *selftest, FILE *file);
