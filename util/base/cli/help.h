/* Help, written from the commands' own tables. */
#pragma once

#include "base/cli/command.h"
#include "base/table/text.h"

void help_write_command(const struct command *command, const struct text_output *out);
