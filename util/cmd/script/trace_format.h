/*
 * The fields of tracepoint samples as text: by their format where libtraceevent gets that right,
 * and otherwise by name. The only caller of libtraceevent. One thread.
 */
#pragma once

#include "code/task/tasks.h"
#include "data/recording.h"

struct trace_printer;

/* Borrows all three; the last two name the kernel's functions. */
struct trace_printer *trace_printer_new(const struct recording *recording, struct tasks *tasks,
					struct dsos *dsos);
void trace_printer_free(struct trace_printer *printer);

/* Appends the sample's fields, escaped. Returns false if it has none that can be decoded. */
bool trace_printer_add(struct trace_printer *printer, const struct record *record,
		       struct strbuf *out);
