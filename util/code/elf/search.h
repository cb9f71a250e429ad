/* Where binaries and debug files are looked for. { 0 } means this machine's disks. */
#pragma once

#include <stdbool.h>

struct notes;

#define DEBUGINFOD_CLIENT "debuginfod-find"

struct symbol_search {
	const char *root; /* borrowed: the folder that stands for the recorded "/", or NULL */
	bool debuginfod;
	struct notes *failures; /* borrowed: where to say why a fetch failed, or NULL */
};

static inline const char *symbol_search_root(const struct symbol_search *search)
{
	return search->root ? search->root : "";
}
