/* Help, written from the commands' own tables. */
#pragma once

#include "base/cli/command.h"
#include "base/table/text.h"

/* `commands` ends in NULL. */
void help_write_overview(const struct command *const *commands, const struct text_output *out);
void help_write_command(const struct command *command, const struct text_output *out);
