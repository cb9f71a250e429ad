/* Comparing build ids, and finding them in raw ELF notes. Any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "data/dso_id.h"

/* Keeps the first 20 bytes of a longer id, as recordings do. */
struct build_id build_id_from_bytes(const void *bytes, size_t size);
/* An unknown id equals none. Padding is ignored, because old recordings do not keep the size. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
/* From a file of notes such as /sys/kernel/notes. The id is unknown if it cannot be read. */
struct build_id build_id_read_notes(const char *path);
