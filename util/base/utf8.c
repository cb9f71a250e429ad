/* Decodes UTF-8, and finds the characters that are unsafe to print. */
#include "base/utf8.h"

size_t utf8_decode(const char *text, uint32_t *code_point)
{
	static const uint32_t lowest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint8_t first = (uint8_t)text[0];

	*code_point = first;
	if (first < 0x80)
		return 1;
	if (first < 0xc0 || first >= 0xf8)
		return 0;

	size_t length = 2 + (first >= 0xe0) + (first >= 0xf0);
	uint32_t value = first & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if (((uint8_t)text[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | ((uint8_t)text[i] & 0x3f);
	}
	if (value < lowest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*code_point = value;
	return length;
}

bool code_point_is_unsafe(uint32_t c)
{
	if (c < 0xa0)
		return c < 0x20 || c >= 0x7f;
	/* Direction marks and overrides, line separators, and spaces of no width. */
	return c == 0x61c || c == 0x200b || c == 0x200e || c == 0x200f ||
	       (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) || c == 0xfeff;
}
