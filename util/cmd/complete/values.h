/* What may be typed for a placeholder of the help, such as FILE or EVENTS. One thread. */
#pragma once

#include "base/cli/command.h"
#include "base/hashmap.h"
#include "base/strbuf.h"

struct completion {
	const struct command *parent; /* whose subcommands a COMMAND is one of, or NULL */
	const char *model; /* of an earlier --model, or NULL */
	const char *item; /* the end of the last word, which a candidate replaces */
	const char *left_to_shell; /* "files", "folders" or "programs"; or NULL */
	bool ignores_case;
	struct interner offered;
	struct strbuf lines;
};

/* Adds `word` if it continues the item, and only up to its next colon. */
void completion_add(struct completion *completion, const char *word, const char *description);
/*
 * Adds the values that `placeholder` stands for, and those that `spec` lists; either may be NULL.
 * In a list, this first narrows the item to its last member.
 */
void completion_add_values(struct completion *completion, const char *placeholder,
			   const struct option_spec *spec);
void completion_release(struct completion *completion);
