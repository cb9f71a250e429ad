/* Writes imported tables into the user's data folder. For the main thread. */
#pragma once

#include "cmd/events/import.h"

/*
 * Each source has one file, which is replaced in one step. Its tables for other CPUs stay. Appends
 * the folder's path to `folder`.
 */
bool store_tables(const struct import *import, struct strbuf *folder, struct error *err);
