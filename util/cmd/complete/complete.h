/*
 * Completion of pmt's own command line, for the three scripts in this folder. They run
 * `pmt --complete WORD...` with the unquoted words up to the cursor, and read one of:
 *
 *	words TAB HEAD		each line that follows is WORD TAB DESCRIPTION
 *	files TAB HEAD		the shell offers its own; likewise "folders" and "programs"
 *	command TAB N		a workload's command line starts at word N, counted from 0
 *
 * HEAD is the start of the last word that stays as it is, such as "--event=cycles,".
 */
#pragma once

#include <stdio.h>

#include "base/cli/command.h"

/* `root` is pmt itself. `words` ends in NULL. */
void complete_write(const struct command *root, char *const *words, FILE *file);
