#include "unit.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/hashmap.h"
#include "base/notes.h"
#include "base/str.h"
#include "base/suggest.h"

TEST(map_agrees_with_an_array)
{
	SCOPED(hashmap) map = { 0 };
	uint32_t model[500];
	unsigned seed = 1;

	memset(model, 0xff, sizeof(model));
	for (uint32_t step = 0; step < 100000; step++) {
		size_t key = (size_t)rand_r(&seed) % ARRAY_SIZE(model);

		assert_int_equal(hashmap_get(&map, key << 40), model[key]);
		model[key] = rand_r(&seed) % 3 ? step : HASHMAP_ABSENT;
		if (model[key] == HASHMAP_ABSENT)
			hashmap_remove(&map, key << 40);
		else
			hashmap_put(&map, key << 40, step);
	}
	for (size_t key = 0; key < ARRAY_SIZE(model); key++)
		map.len -= model[key] != HASHMAP_ABSENT;
	assert_int_equal(map.len, 0);
}

TEST(interner_numbers_strings_in_order)
{
	SCOPED(interner) names = { 0 };

	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = 0; i < 3000; i++) {
			OWNED_MEMORY char *name = xasprintf("%0*u", (int)(i % 20), i);

			assert_int_equal(intern_string(&names, name), i);
			assert_string_equal(interner_get(&names, i), name);
		}
	}
	assert_int_equal(interner_find(&names, "", 0), HASHMAP_ABSENT);
}

TEST(counts_parse_strictly)
{
	static const char *const bad[] = { "",
					   "-1",
					   "+1",
					   " 1",
					   "1 ",
					   "1e3",
					   "10.000",
					   "1,000",
					   "k",
					   "10kk",
					   "0x",
					   "1.0001k",
					   "18446744073709551616",
					   "20000000000G" };
	uint64_t value;

	assert_true(parse_count("10k", &value) && value == 10000);
	assert_true(parse_count("2.5M", &value) && value == 2500000);
	assert_true(parse_count("010", &value) && value == 10);
	assert_true(parse_count("0xFFffffffffffffff", &value) && value == UINT64_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(parse_count(bad[i], &value));
}

TEST(sizes_and_reals_parse_strictly)
{
	uint64_t bytes;
	double real;

	assert_true(parse_size("512K", &bytes) && bytes == 524288);
	assert_true(parse_size("1.5MiB", &bytes) && bytes == 1572864);
	assert_true(parse_size("64B", &bytes) && bytes == 64);
	assert_false(parse_size("64iB", &bytes));
	assert_true(parse_real("-0.5", &real) && real == -0.5);
	assert_false(parse_real("nan", &real) || parse_real("1e999", &real) ||
		     parse_real("0,5", &real));
}

TEST(strbuf_formats)
{
	SCOPED(strbuf) buf = { 0 };

	strbuf_add_grouped(&buf, 1002003);
	strbuf_add_char(&buf, ' ');
	strbuf_add_size(&buf, 1048575);
	strbuf_add_char(&buf, ' ');
	strbuf_add_shell_word(&buf, "it's");
	assert_string_equal(buf.at, "1,002,003 1.0 MiB 'it'\\''s'");
	strbuf_truncate(&buf, 0);
	strbuf_add_shell_word(&buf, "é'\\\n\0331\xff");
	assert_string_equal(buf.at, "$'é\\047\\134\\n\\0331\\377'");
	strbuf_truncate(&buf, 0);
	strbuf_printf(&buf, "%5000d", 7);
	assert_int_equal(strlen(buf.at), 5000);
	assert_int_equal(buf.len, 5000);
}

TEST(cursor_failure_sticks)
{
	const uint8_t bytes[] = { 1, 2, 3, 4, 'a', 0, 9 };
	struct cursor plain = cursor_over(bytes, sizeof(bytes), false), swapped = plain;

	swapped.swap = true;
	assert_int_equal(cursor_u32(&plain), bswap_32(cursor_u32(&swapped)));
	assert_string_equal(cursor_string(&plain), "a");
	assert_null(cursor_array(&plain, UINT64_C(1) << 61, 8));
	assert_int_equal(cursor_u8(&plain), 0);
	assert_true(plain.failed);
}

TEST(the_nearest_name_is_suggested)
{
	static const char *const names[] = { "cs", "bus-cycles", "cycles", "faults" };
	struct suggestions near = { .typed = "CYLCES" }, far = { .typed = "zzz" };
	struct error err = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		suggestions_consider(&near, names[i]);
		suggestions_consider(&far, names[i]);
	}
	assert_false(suggestions_hint(&far, "", &err));
	assert_true(suggestions_hint(&near, "", &err));
	assert_string_equal(err.hints, "did you mean 'cycles'?\x1e");
}

TEST(errors_keep_what_fits)
{
	OWNED_MEMORY char *long_text = xasprintf("%3000s", "x");
	SCOPED(notes) notes = { 0 };
	struct error err;

	error_set(&err, 0, "%s", long_text);
	assert_true(str_ends_with(err.message, "..."));
	error_point_at(&err, long_text, 2999);
	assert_string_equal(err.excerpt + err.excerpt_offset, "x");

	error_set(&err, ENOENT, "inner");
	error_prefix(&err, "outer");
	error_hint(&err, "try this");
	notes_add_error(&notes, "failure", &err);
	notes_add_error(&notes, "failure", &err);
	assert_int_equal(notes.len, 1);
	assert_string_equal(notes.at[0].text, "outer: inner: No such file or directory");
	assert_string_equal(notes.at[0].hint, "try this");
}

TEST(a_fifo_is_refused_without_blocking)
{
	char folder[] = "/tmp/pmt-unit-XXXXXX";
	OWNED_MEMORY char *path = xasprintf("%s/fifo", mkdtemp(folder));
	struct stat status;

	assert_int_equal(mkfifo(path, 0600), 0);
	assert_int_equal(file_open_regular(path, &status), -1);
	assert_int_equal(errno, EINVAL);
	unlink(path);
	rmdir(folder);
}

RUN_TESTS(cmocka_unit_test(map_agrees_with_an_array),
	  cmocka_unit_test(interner_numbers_strings_in_order),
	  cmocka_unit_test(counts_parse_strictly), cmocka_unit_test(sizes_and_reals_parse_strictly),
	  cmocka_unit_test(strbuf_formats), cmocka_unit_test(cursor_failure_sticks),
	  cmocka_unit_test(the_nearest_name_is_suggested), cmocka_unit_test(errors_keep_what_fits),
	  cmocka_unit_test(a_fifo_is_refused_without_blocking))
