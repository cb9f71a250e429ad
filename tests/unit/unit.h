/* cmocka, after the headers that it needs. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* Skips a test for want of a tool or package. CI installs them all, so there it fails. */
static inline void missing(const char *what)
{
	const char *strict = getenv("PMT_TEST_STRICT");

	print_message("missing: %s\n", what);
	if (strict && *strict == '1')
		fail();
	skip();
}

#define RUN_TESTS(...)                                             \
	int main(void)                                             \
	{                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
		return cmocka_run_group_tests(tests, NULL, NULL);  \
	}
