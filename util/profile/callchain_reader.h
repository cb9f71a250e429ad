/*
 * The call chains of a recording's samples, unwinding those that come as stack bytes. Set the
 * first three members, which it borrows, and zero the rest. One thread.
 */
#pragma once

#include "code/task/callchain_cursor.h"
#include "code/task/tasks.h"
#include "data/recording.h"

struct callchain_reader {
	const struct recording *recording;
	struct tasks *tasks;
	struct dsos *dsos;
	struct unwinder *unwinder; /* made on first need */
	const char *arch_name; /* `is_foreign_power` is for this; a stream may name it late */
	bool is_foreign_power;
};

void callchain_reader_read(struct callchain_reader *chains, const struct thread *thread,
			   const struct record *record, struct callchain_cursor *chain);
void callchain_reader_release(struct callchain_reader *chains);
