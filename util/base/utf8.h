/* Decoding of UTF-8 that may be invalid. Any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns the length of the valid UTF-8 character that starts `text`, or 0 if there is none. */
size_t utf8_decode(const char *text, uint32_t *code_point);
/* Whether a character could move the cursor, or hide or reorder text. */
bool code_point_is_unsafe(uint32_t code_point);
