/* Lines and inlined frames at every byte of a program's code, against addr2line. */
#include "code/symbol/srcline.h"

#include "base/run_command.h"
#include "base/str.h"
#include "code/elf/elf_file.h"
#include "code/symbol/shared_code.h"
#include "unit.h"

#define CXX " -O2 \"$OLDPWD/tests/programs/sorting.cc\" "
#define MAX_ADDRESSES 3000

/*
 * Runs a script in `folder`. Returns its output, or NULL if a tool fails or is missing. An object
 * from ccache could name the .dwo file of another folder.
 */
static char *shell(const char *folder, const char *script)
{
	OWNED_MEMORY char *text = xasprintf("export CCACHE_DISABLE=1; cd \"$0\" && %s", script);
	const char *argv[] = { "sh", "-c", text, folder, NULL };
	SCOPED(command_result) result = { 0 };
	struct error err;

	assert_true(run_command(argv, &result, &err));
	return result.status == 0 ? xstrdup(strbuf_text(&result.output)) : NULL;
}

/* Takes the next "FILE:LINE" of addr2line's, and returns whether it agrees. */
static bool agrees(char **rest, const struct source_frame *frame)
{
	char *place = strsep(rest, "\n"), *colon = place ? strrchr(place, ':') : NULL;

	if (!colon)
		return false;
	*colon = '\0';

	return strtoul(colon + 1, NULL, 10) == frame->line &&
	       (!frame->line || (frame->path[0] == '/' &&
				 str_equal(str_basename(frame->path), str_basename(place))));
}

static void compare(const char *folder, size_t *wrong, size_t *inlined)
{
	OWNED_MEMORY char *path = xasprintf("%s/program", folder);
	OWNED(elf_file) *file = elf_file_open(path);
	OWNED(dsos) *dsos = dsos_new();
	struct dso *dso = dsos_findnew(dsos, path, &(struct dso_id){ 0 }, false);
	GElf_Shdr text;

	assert_non_null(gelf_getshdr(elf_file_section(file, ".text"), &text));

	uint64_t step = text.sh_size / MAX_ADDRESSES + 1;
	OWNED_MEMORY char *script =
		xasprintf("printf '%%x\\n' $(seq %lu %lu %lu) | addr2line -a -i -e plain",
			  (unsigned long)text.sh_addr, (unsigned long)step,
			  (unsigned long)(text.sh_addr + text.sh_size - 1));
	OWNED_MEMORY char *expected = shell(folder, script);

	assert_non_null(expected);
	for (char *rest = expected; rest && *rest;) {
		uint64_t address = strtoull(strsep(&rest, "\n"), NULL, 16);
		struct source_frames frames =
			dso_find_source(dso, address - text.sh_addr + text.sh_offset, true);
		bool same = true;

		for (size_t i = 0; same && i < frames.len; i++)
			same = !str_after(rest, "0x") && agrees(&rest, &frames.at[i]) &&
			       !frames.at[i].function == (i + 1 == frames.len);
		for (; rest && *rest && !str_after(rest, "0x"); strsep(&rest, "\n"))
			same = false;

		const struct symbol *symbol =
			dso_find_symbol(dso, address - text.sh_addr + text.sh_offset);

		/*
		 * Padding between functions belongs to no unit, yet addr2line may give it a line.
		 * To shared code it gives the inlined functions of one owner.
		 */
		if (!same && symbol && !dso_shared_code(dso, symbol)) {
			print_message("%#lx differs\n", (unsigned long)address);
			++*wrong;
		}
		*inlined += frames.len > 1;
	}
	assert_null(dso_source_problem(dso));
}

/* The script builds `program`, and the same code as `plain`, in a form that addr2line reads. */
static void check(const char *script)
{
	char folder[] = "/tmp/pmt-source-XXXXXX";
	size_t wrong = 0, inlined = 0;

	assert_non_null(mkdtemp(folder));

	char *tool = shell(folder, "command -v addr2line");
	char *output = tool ? shell(folder, script) : NULL;
	bool built = output != NULL;

	free(tool);
	free(output);
	if (built)
		compare(folder, &wrong, &inlined);
	free(shell(folder, "rm -r \"$0\""));
	if (!built)
		missing(script);
	assert_int_equal(wrong, 0);
	assert_true(inlined > 200);
}

#define GCC "g++ -gdwarf-4 -o plain" CXX "&& "
#define GCC5 GCC "g++ -gdwarf-5 -o program" CXX "&& "
#define CLANG "clang++ -gdwarf-4 -o plain" CXX "&& "

TEST(gcc_dwarf_4)
{
	check(GCC "cp plain program");
}

TEST(compressed_and_without_aranges)
{
	check(GCC5 "objcopy -R .debug_aranges --compress-debug-sections=zlib program");
}

TEST(dwz_alternate_file)
{
	check(GCC5 "cp program twin && dwz -m common program twin");
}

TEST(gcc_split)
{
	check(GCC "g++ -g -gsplit-dwarf -o program" CXX);
}

TEST(gcc_split_dwarf_4)
{
	check(GCC "g++ -gdwarf-4 -gsplit-dwarf -o program" CXX);
}

TEST(clang_dwarf_5)
{
	check(CLANG "clang++ -gdwarf-5 -o program" CXX);
}

TEST(clang_split)
{
	check(CLANG "clang++ -gdwarf-5 -gsplit-dwarf -c -o a.o" CXX "&& clang++ -o program a.o");
}

TEST(rustc)
{
	check("rustc -g -O -o plain \"$OLDPWD/tests/programs/generic.rs\" && cp plain program");
}

RUN_TESTS(cmocka_unit_test(gcc_dwarf_4), cmocka_unit_test(compressed_and_without_aranges),
	  cmocka_unit_test(dwz_alternate_file), cmocka_unit_test(gcc_split),
	  cmocka_unit_test(gcc_split_dwarf_4), cmocka_unit_test(clang_dwarf_5),
	  cmocka_unit_test(clang_split), cmocka_unit_test(rustc))
