#include <stdio.h>

#include "base/file.h"
#include "base/str.h"
#include "code/elf/build_id.h"
#include "code/elf/demangle.h"
#include "code/symbol/dso.h"
#include "code/symbol/elf_symbols.h"
#include "code/symbol/kallsyms.h"
#include "unit.h"

#define SELF "/proc/self/exe"

static const char *name_at(const struct symtab *symtab, uint64_t file_offset)
{
	const struct symbol *symbol = symtab_find(symtab, file_offset);

	return symbol ? symbol->name : "-";
}

TEST(the_public_alias_wins)
{
	SCOPED(symtab) symtab = { 0 };

	symtab_add(&symtab, (struct symbol){ 0x300, 8, "clock_gettime" }, SYMBOL_WEAK);
	symtab_add(&symtab, (struct symbol){ 0x300, 8, "__vdso_clock_gettime" }, SYMBOL_GLOBAL);
	symtab_add(&symtab, (struct symbol){ 0x100, 8, "__libc_calloc" }, SYMBOL_GLOBAL);
	symtab_add(&symtab, (struct symbol){ 0x100, 8, "calloc" }, SYMBOL_WEAK);
	symtab_add(&symtab, (struct symbol){ 0x100, 16, "c" }, SYMBOL_LOCAL);
	symtab_add(&symtab, (struct symbol){ 0x200, 8, "cfree@GLIBC_2.2.5" }, SYMBOL_GLOBAL);
	symtab_add(&symtab, (struct symbol){ 0x200, 8, "free" }, SYMBOL_GLOBAL);
	symtab_add_label(&symtab, (struct symbol){ 0x200, 99, "a" }, SYMBOL_GLOBAL);
	symtab_finish(&symtab);
	assert_string_equal(name_at(&symtab, 0x10f), "calloc");
	assert_string_equal(name_at(&symtab, 0x200), "free");
	assert_string_equal(name_at(&symtab, 0x208), "-");
	assert_string_equal(name_at(&symtab, 0x300), "__vdso_clock_gettime");
}

TEST(labels_fill_gaps_and_functions_nest)
{
	SCOPED(symtab) symtab = { 0 };

	symtab_add(&symtab, (struct symbol){ 100, 50, "outer" }, SYMBOL_GLOBAL);
	symtab_add(&symtab, (struct symbol){ 110, 10, "inner" }, SYMBOL_GLOBAL);
	symtab_add_label(&symtab, (struct symbol){ 130, 170, "loop" }, SYMBOL_LOCAL);
	symtab_add_label(&symtab, (struct symbol){ 200, 100, "first" }, SYMBOL_LOCAL);
	symtab_add(&symtab, (struct symbol){ 220, 10, "sized" }, SYMBOL_LOCAL);
	symtab_add_label(&symtab, (struct symbol){ 280, 20, "last" }, SYMBOL_LOCAL);
	symtab_finish(&symtab);

	const struct {
		uint64_t file_offset;
		const char *name;
	} expected[] = { { 99, "-" },	   { 119, "inner" }, { 120, "outer" },
			 { 135, "outer" }, { 150, "-" },     { 219, "first" },
			 { 230, "-" },	   { 299, "last" },  { 300, "-" } };

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_string_equal(name_at(&symtab, expected[i].file_offset), expected[i].name);
}

TEST(names_are_demangled)
{
	static const char *const names[][2] = {
		{ "main", "main" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "_ZN2ns4overEi", "ns::over(int)" },
		{ "_ZNK2ns1A3getEv@@V1", "ns::A::get() const" },
		{ "_Z1fIiEvT_", "f<int>(int)" },
		{ "_Z1fv.cold", "f() [clone .cold]" },
		{ "_ZN3hot14Boxed$LT$T$GT$3run17h0123456789abcdefE", "hot::Boxed<T>::run" },
		{ "_ZN3hot3run17h0123456789abcdefE.llvm.123", "hot::run" },
		{ "_RNvCs1234_3hot3run", "hot::run" },
		{ "_RNvCs1234_3hot3run.llvm.123", "hot::run" },
		{ "_ZN2ns9", "_ZN2ns9" },
		{ "_Reset", "_Reset" },
	};
	SCOPED(arena) arena = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_string_equal(demangle(names[i][0], &arena), names[i][1]);
}

TEST(long_names_are_demangled_and_endless_ones_are_not)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strbuf) name = { 0 };

	strbuf_add_text(&name, "_Z3000");
	strbuf_repeat(&name, 'x', 3000);
	strbuf_add_char(&name, 'v');
	assert_true(str_ends_with(demangle(name.at, &arena), "xx()"));

	/* Each parameter is a pair of the one before. */
	strbuf_truncate(&name, 0);
	strbuf_add_text(&name, "_Z1f1PIiiE");
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		strbuf_printf(&name, "S_IS%c_S%c_E", *digit, *digit);
	assert_ptr_equal(demangle(name.at, &arena), name.at);
}

TEST(kallsyms_gives_the_kernel_and_its_modules)
{
	SCOPED(kallsyms) kallsyms = { 0 };
	SCOPED(symtab) kernel = { 0 };
	SCOPED(symtab) dso = { 0 };
	const char *loaded = "snd_pcm 8192 0 - Live 0xffffffffc0009000\n"
			     "snd 4096 1 snd_pcm, Live 0xffffffffc0001000 (O)\n";

	strbuf_add_text(&kallsyms.text, "0000000000000000 A hidden\n"
					"ffffffff81000000 T _text\n"
					"ffffffff81000000 T startup\n"
					"ffffffff81000100 t helper\n"
					"ffffffff81000180 t $x\n"
					"ffffffff81000200 T _etext\n"
					"ffffffff81000300 D jiffies\n"
					"ffffffffc0001040 t beep\t[snd]\n");
	kallsyms_parse(&kallsyms);
	kallsyms_add(&kallsyms, "", kallsyms_address(&kallsyms, "_text") - 0x5000, &kernel);
	kallsyms_add(&kallsyms, "[snd]", kallsyms_module_base(loaded, "[snd]"), &dso);
	symtab_finish(&kernel);
	symtab_finish(&dso);
	assert_string_equal(name_at(&kernel, 0x5000), "startup");
	assert_string_equal(name_at(&kernel, 0x51ff), "helper");
	assert_string_equal(name_at(&kernel, 0x5200), "-");
	assert_string_equal(name_at(&kernel, 0x5300), "-");
	assert_string_equal(name_at(&dso, 0x50), "beep");
	assert_string_equal(name_at(&dso, 0x2000), "-");
	assert_int_equal(kallsyms_module_base(loaded, "[sn]"), 0);
}

/* Checks a line of `objdump -dF`, such as "0000000000401126 <main> (File Offset: 0x1126):". */
static bool check_function(const struct symtab *symtab, char *line)
{
	char *name = strstr(line, " <"), *end = strstr(line, "> (File Offset: ");

	if (line[0] != '0' || !name || !end || strpbrk(name, "@.$"))
		return false;
	*end = '\0';

	uint64_t file_offset = strtoull(strchr(end + 1, ':') + 1, NULL, 16);
	const struct symbol *symbol = symtab_find(symtab, file_offset);

	if (!str_after(name + 2, "symtab_") && !str_after(name + 2, "kallsyms_"))
		return false;
	assert_non_null(symbol);
	assert_int_equal(symbol->file_offset, file_offset);
	assert_string_equal(symbol->name, name + 2);
	return true;
}

TEST(functions_are_where_objdump_finds_them)
{
	OWNED_MEMORY char *command = xasprintf("objdump -dF /proc/%d/exe 2>/dev/null", getpid());
	FILE *listing = popen(command, "r");
	SCOPED(strbuf) text = { 0 };

	assert_true(listing && fd_read_all(fileno(listing), &text));
	if (pclose(listing) != 0) {
		strbuf_release(&text);
		missing("objdump");
	}

	OWNED(elf_file) *self = elf_file_open(SELF);
	SCOPED(symtab) symtab = { 0 };
	size_t checked = 0;

	assert_true(elf_symbols_add(&symtab, self, SHT_SYMTAB, self));
	symtab_finish(&symtab);
	for (char *rest = text.at, *line; (line = strsep(&rest, "\n"));)
		checked += check_function(&symtab, line);
	assert_true(checked >= 10);
}

/* Sets each word of the ELF header and of the section headers to all ones in turn. */
TEST(damaged_headers_are_survived)
{
	char path[] = "/tmp/pmt-symbols-XXXXXX";
	OWNED_FD int fd = mkstemp(path);
	SCOPED(strbuf) image = { 0 };
	size_t named = 0, unnamed = 0;

	assert_true(file_read(SELF, &image) && fd_write_all(fd, image.at, image.len));
	for (size_t i = 0; i < 1024; i += 4) {
		size_t at = i < 512 ? i : image.len - 1024 + i;
		SCOPED(symtab) symtab = { 0 };

		assert_int_equal(pwrite(fd, "\xff\xff\xff\xff", 4, at), 4);

		OWNED(elf_file) *file = elf_file_open(path);

		if (file && elf_symbols_add(&symtab, file, SHT_SYMTAB, file))
			named++;
		else
			unnamed++;
		symtab_finish(&symtab);
		assert_int_equal(pwrite(fd, image.at + at, 4, at), 4);
	}
	unlink(path);
	assert_true(named && unnamed);
}

/* `outcome` is "named", "unverified", or why this program's entry point has no name. */
static void expect_outcome(const char *path, struct dso_id identity, time_t recorded_at,
			   const char *outcome)
{
	OWNED(dsos) *dsos = dsos_new();
	OWNED(elf_file) *self = elf_file_open(SELF);
	struct dso *dso = dsos_findnew(dsos, path, &identity, false);
	uint64_t entry_point;
	GElf_Ehdr header;

	assert_true(gelf_getehdr(self->elf, &header));
	assert_true(elf_file_offset_of(self, header.e_entry, &entry_point));
	dsos_set_recording_time(dsos, &(struct timespec){ recorded_at });
	if (dso_find_symbol(dso, entry_point))
		assert_string_equal(dso_is_unverified(dso) ? "unverified" : "named", outcome);
	else
		assert_non_null(strstr(dso_problem(dso)->text, outcome));
}

TEST(only_the_recorded_file_gives_names)
{
	OWNED(elf_file) *self = elf_file_open(SELF);
	struct dso_id by_inode = { .device = self->status.st_dev, .inode = self->status.st_ino };
	struct dso_id other = by_inode;

	expect_outcome(SELF, by_inode, 0, "named");
	expect_outcome(SELF " (deleted)", by_inode, 0, "named");
	expect_outcome(SELF, by_inode, 1, "changed");
	expect_outcome(SELF, (struct dso_id){ 0 }, 0, "unverified");
	expect_outcome(SELF, (struct dso_id){ 0 }, 1, "changed");
	expect_outcome("/no/such/file", by_inode, 0, "gone");
	expect_outcome("/dev/null", by_inode, 0, "not an ELF");
	expect_outcome("//anon", by_inode, 0, "run time");
	other.inode++;
	expect_outcome(SELF, other, 0, "changed");
	other.build_id = self->build_id;
	expect_outcome(SELF, other, 1, self->build_id.size ? "named" : "changed");
	by_inode.build_id = build_id_from_bytes("another", 7);
	expect_outcome(SELF, by_inode, 0, "changed");
}

TEST(the_kernel_is_named_after_a_reboot_but_not_after_an_upgrade)
{
	struct dso_id identity = { build_id_read_notes("/sys/kernel/notes") };
	SCOPED(kallsyms) kallsyms = { 0 };

	file_read("/proc/kallsyms", &kallsyms.text);
	kallsyms_parse(&kallsyms);

	uint64_t moved_by = 0x1200000;
	uint64_t text = kallsyms_address(&kallsyms, "_stext");
	uint64_t schedule = kallsyms_address(&kallsyms, "schedule");

	kallsyms_release(&kallsyms);
	if (!text || !schedule || !identity.build_id.size)
		skip();

	OWNED(dsos) *dsos = dsos_new();
	struct dso *kernel = dsos_findnew(dsos, KERNEL_PATH "_stext", &identity, true);

	dso_map(kernel, 0, text + moved_by);
	assert_string_equal(dso_find_symbol(kernel, schedule + moved_by + 4)->name, "schedule");

	identity.build_id.bytes[0] ^= 1;
	kernel = dsos_findnew(dsos, KERNEL_PATH "_stext", &identity, true);
	dso_map(kernel, 0, text);
	assert_null(dso_find_symbol(kernel, schedule));
	assert_non_null(strstr(dso_problem(kernel)->text, "another kernel"));
}

RUN_TESTS(cmocka_unit_test(the_public_alias_wins),
	  cmocka_unit_test(labels_fill_gaps_and_functions_nest),
	  cmocka_unit_test(names_are_demangled),
	  cmocka_unit_test(long_names_are_demangled_and_endless_ones_are_not),
	  cmocka_unit_test(kallsyms_gives_the_kernel_and_its_modules),
	  cmocka_unit_test(functions_are_where_objdump_finds_them),
	  cmocka_unit_test(damaged_headers_are_survived),
	  cmocka_unit_test(only_the_recorded_file_gives_names),
	  cmocka_unit_test(the_kernel_is_named_after_a_reboot_but_not_after_an_upgrade))
