#include "unit.h"

#include "base/table/csv.h"
#include "base/table/distinct_names.h"
#include "base/table/json.h"

struct capture {
	struct table table;
	FILE *file;
	char *text;
	size_t size;
};

static void capture_init(struct capture *capture, const char *name)
{
	static const struct column columns[] = {
		{ "count", "Count" },
		{ "percent", "Share", UNIT_PERCENT },
		{ "unused", "Unused", .optional = true },
		{ "name", "Name", .cut = CUT_MIDDLE },
	};

	capture->file = open_memstream(&capture->text, &capture->size);
	table_add_columns(&capture->table, columns, ARRAY_SIZE(columns));
	table_add_integer(&capture->table, 1234567);
	table_add_real(&capture->table, 59.987, 2);
	table_add_empty(&capture->table);
	table_add_text(&capture->table, name);
}

static const char *captured(struct capture *capture)
{
	fflush(capture->file);
	return capture->text;
}

static void capture_release(struct capture *capture)
{
	fclose(capture->file);
	free(capture->text);
	table_release(&capture->table);
}

#define HOSTILE "=a,\"b\\\n\x1b[2J\xff\xc2\x9b"

TEST(text_is_aligned_and_escaped)
{
	SCOPED(capture) capture = { 0 };

	capture_init(&capture, HOSTILE);
	table_write_text(&capture.table, &(struct text_output){ capture.file });
	assert_string_equal(captured(&capture),
			    "    Count   Share  Name\n"
			    "1,234,567  59.99%  =a,\"b\\\\n\\x1b[2J\\xff\\u009b\n");
}

TEST(text_fits_the_width)
{
	SCOPED(capture) capture = { 0 };

	capture_init(&capture, "namespace::template<argument>::method");
	table_write_text(&capture.table, &(struct text_output){ capture.file, .width = 34 });
	assert_non_null(strstr(captured(&capture), "\n1,234,567  59.99%  namesp...method\n"));
}

TEST(shortening_keeps_characters_whole)
{
	SCOPED(strbuf) text = { 0 };

	strbuf_add_text(&text, "éééééééééé");
	text_shorten(&text, 7, CUT_END);
	assert_string_equal(text.at, "éééé...");
}

TEST(a_function_loses_its_parameters_first)
{
	static const char *const cases[][2] = {
		{ "fits(int, char const*)", "fits(int, char const*)" },
		{ "tree::walk(void (*)(node*), int) const", "tree::walk(...) const" },
		{ "f::operator()(unsigned long, int)", "f::operator()(...)" },
		{ "(anonymous namespace)::table", "(anonymous ...ce)::table" },
		{ "map<key, vector<long int>>::at()", "map<...>::at()" },
		{ "f<pair<unsigned, char>, b>(int)", "f<pair<...>, b>(int)" },
		{ "b<unsigned long>::operator<<(int)", "b<...>::operator<<(int)" },
		{ "<Vec<some::Thing> as D>::drop", "<Vec<...> as D>::drop" },
		{ "f(unsigned long) | g(char const*)", "f(...) | g(...)" },
		{ "f(long int) | g | h(long int)", "f(...) | g | h(...)" },
		{ "unbalanced_but_long_enough)", "unbalanced_...ng_enough)" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SCOPED(strbuf) text = { 0 };

		strbuf_add_text(&text, cases[i][0]);
		text_shorten(&text, 24, CUT_FUNCTION);
		assert_string_equal(text.at, cases[i][1]);
	}
}

TEST(shortened_names_stay_distinct)
{
	static const char *const cases[][2] = {
		{ "box<unsigned long>::run()", "box<...>::run()" },
		{ "box<unsigned char>::run()", "box<...>::run()#2" },
		{ "box<unsigned long>::run()", "box<...>::run()" },
		{ "box<unsigned int>::run()", "box<...>::run()#3" },
	};
	SCOPED(distinct_names) names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SCOPED(strbuf) text = { 0 };

		strbuf_add_text(&text, cases[i][0]);
		distinct_names_shorten(&names, &text, 20);
		assert_string_equal(text.at, cases[i][1]);
	}
}

TEST(a_hint_is_said_once_and_wraps_around_its_command)
{
	SCOPED(capture) capture = { 0 };
	SCOPED(notes) notes = { 0 };

	capture_init(&capture, "");
	for (int i = 0; i < 2; i++)
		note_hint(notes_add(&notes, NOTE_INFO, "test", "%d", i),
			  "for perf's, run 'echo one, two: three four five six'; or else, wait");
	text_write_notes(&(struct text_output){ capture.file, .width = 36 }, &notes);
	assert_string_equal(captured(&capture), "note: 0\nnote: 1\n"
						"hint: for perf's,\n"
						"      run 'echo one, two: three four five six';\n"
						"      or else, wait\n");
}

TEST(json_is_escaped)
{
	SCOPED(capture) capture = { 0 };

	capture_init(&capture, HOSTILE);
	json_rows(&(struct json){ capture.file }, &capture.table);
	assert_string_equal(captured(&capture),
			    "{\"count\":1234567,\"percent\":59.99,"
			    "\"name\":\"=a,\\\"b\\\\\\n\\u001b[2J\\ufffd\\u009b\"}\n");
}

TEST(csv_is_quoted_and_no_formula)
{
	SCOPED(capture) capture = { 0 };

	capture_init(&capture, HOSTILE);
	csv_write_rows(capture.file, &capture.table, ",");
	assert_string_equal(captured(&capture),
			    "1234567,59.99,,\"'=a,\"\"b\\\n\\x1b[2J\\xff\\u009b\"\n");
}

TEST(an_error_points_at_its_column)
{
	SCOPED(capture) capture = { 0 };
	struct error err;

	capture_init(&capture, "");
	error_set(&err, 0, "bad");
	error_point_at(&err, "first\na\tb?", 9);
	error_hint(&err, "fix it");
	text_write_error(&(struct text_output){ capture.file }, &err);
	assert_string_equal(captured(&capture), "pmt: bad\n    a\\tb?\n        ^\nhint: fix it\n");
}

RUN_TESTS(cmocka_unit_test(text_is_aligned_and_escaped), cmocka_unit_test(text_fits_the_width),
	  cmocka_unit_test(shortening_keeps_characters_whole),
	  cmocka_unit_test(a_function_loses_its_parameters_first),
	  cmocka_unit_test(shortened_names_stay_distinct),
	  cmocka_unit_test(a_hint_is_said_once_and_wraps_around_its_command),
	  cmocka_unit_test(json_is_escaped), cmocka_unit_test(csv_is_quoted_and_no_formula),
	  cmocka_unit_test(an_error_points_at_its_column))
