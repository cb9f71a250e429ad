/*
 * The call chains of a recording's samples, unwinding those that come as stack bytes. Set the
 * first three members, which it borrows, and zero the rest. One thread.
 */
#pragma once

#include "code/task/callchain_cursor.h"
#include "code/task/tasks.h"
#include "data/recording.h"

struct chain_reader {
	const struct recording *recording;
	struct tasks *tasks;
	struct modules *modules;
	struct unwinder *unwinder; /* made on first need */
	const char *arch_name; /* what the next was derived from: a stream may name it late */
	bool is_foreign_power;
};

void chain_reader_read(struct chain_reader *chains, const struct thread *thread,
		       const struct record *record, struct chain *chain);
void chain_reader_release(struct chain_reader *chains);
