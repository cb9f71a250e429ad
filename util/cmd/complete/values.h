/* What may be typed for a placeholder of the help, such as FILE or EVENTS. One thread. */
#pragma once

#include "base/cli/command.h"
#include "base/hashmap.h"
#include "base/strbuf.h"

struct completion {
	const struct command *const *commands;
	const char *model; /* of an earlier --model, or NULL */
	const char *item; /* the end of the last word, which a candidate replaces */
	const char *left_to_shell; /* "files", "folders" or "programs"; or NULL */
	bool ignores_case;
	struct interner offered;
	struct strbuf lines;
};

/* Adds `word` if it continues the item, and only up to its next colon. */
void completion_add(struct completion *completion, const char *word, const char *description);
/* In a list, this first narrows the item to its last member. */
void completion_add_values(struct completion *completion, const char *placeholder);
void completion_release(struct completion *completion);
