/*
 * The options that say where names come from, for every command that reads a recording. They borrow
 * their text from argv.
 */
#pragma once

#include "base/cli/option.h"
#include "code/elf/search.h"

/* They fill a struct symbol_search. */
extern const struct option_spec symbol_option_specs[];

/* Refuses a search that could find nothing. */
bool symbol_options_check(const struct symbol_search *search, struct error *err);
