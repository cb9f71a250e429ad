/* Rules inferred from the instructions of a C library, against the tables that its compiler wrote.
 */
#include <inttypes.h>

#include "base/hashmap.h"
#include "code/elf/eh_frame.h"
#include "code/unwind/cfi.h"
#include "code/unwind/cfi_infer.h"
#include "unit.h"

/* Every instruction is decoded, and one in so many is compared. */
#define STRIDE 23

struct library {
	const struct register_map *map;
	struct cfi *cfi;
	struct cursor code;
	unsigned tried, compared, wrong;
};

static bool same_rule(const struct cfi_rule *a, const struct cfi_rule *b)
{
	return a->from == b->from && a->in_memory == b->in_memory && a->offset == b->offset &&
	       (a->from == CFI_FROM_CFA || a->source == b->source);
}

static void compare_at(struct library *library, uint64_t offset, bool is_return)
{
	const struct cfi_row *table = cfi_find(library->cfi, offset, is_return);
	struct cfi_rule saved[CFI_INFERRED_RULES_MAX];
	struct cfi_row inferred;

	if (table->kind != CFI_RULES || table->cfa.from != CFI_FROM_REGISTER)
		return;
	library->tried++;
	if (!cfi_infer(library->map, library->code, offset, is_return, &inferred, saved) ||
	    inferred.cfa.source != table->cfa.source)
		return;
	library->compared++;
	/* On arm64 the return address may be both in lr and on the stack. */
	if (!same_rule(&inferred.cfa, &table->cfa) ||
	    (inferred.return_address.in_memory &&
	     !same_rule(&inferred.return_address, &table->return_address))) {
		library->wrong++;
		print_message("at 0x%" PRIx64 ": CFA %+" PRId64 " for %+" PRId64 "\n", offset,
			      inferred.cfa.offset, table->cfa.offset);
	}
}

static void compare_function(struct library *library, const struct function_bounds *function)
{
	uint64_t at = function->file_offset, end = at + function->size;
	bool is_return = false;

	while (at < end) {
		struct decoded decoded = machine_code_decode(library->map->arch, library->code, at);

		if (decoded.flow == FLOW_STOP)
			return;
		/* Padding is never run, and may have the rules of any neighbor. */
		if (hash_u64(at) % STRIDE == 0 && (decoded.move_count || decoded.flow != FLOW_NEXT))
			compare_at(library, at, is_return);
		is_return = decoded.flow == FLOW_CALL || decoded.flow == FLOW_CALL_INDIRECT;
		at += decoded.size;
	}
	assert_int_equal(at, end);
}

static void compare_library(const char *path, enum arch arch)
{
	OWNED(elf_file) *file = elf_file_open(path);

	if (!file) {
		skip();
		return;
	}

	OWNED(dsos) *dsos = dsos_new();
	struct dso *dso = dsos_findnew(dsos, path, &(struct dso_id){ 0 }, false);
	struct library library = { arch_registers(arch), cfi_new(dso, arch_registers(arch)) };
	struct function_list functions = { 0 };

	library.code.at = (uint8_t *)elf_rawfile(file->elf, &library.code.left);
	eh_frame_list_functions(file, &functions);
	vector_for_each(const struct function_bounds, function, &functions) {
		if (!cfi_find(library.cfi, function->file_offset + 1, false)->is_signal_frame)
			compare_function(&library, function);
	}
	vector_release(&functions);
	cfi_free(library.cfi);
	print_message("%u tried, %u compared, %u wrong\n", library.tried, library.compared,
		      library.wrong);
	assert_true(library.compared > 1000 && library.compared > library.tried / 2);
	/* Tables of hand-written code have mistakes, and longjmp returns elsewhere. */
	assert_in_range(library.wrong, 0, library.compared / 500);
}

TEST(x86_rules_agree_with_the_tables)
{
	compare_library("/lib/x86_64-linux-gnu/libc.so.6", ARCH_X86_64);
}

TEST(arm64_rules_agree_with_the_tables)
{
	compare_library(ARCH_HOST == ARCH_ARM64 ? "/lib/aarch64-linux-gnu/libc.so.6" :
						  "/usr/aarch64-linux-gnu/lib/libc.so.6",
			ARCH_ARM64);
}

#define X86(code, is_return) x86_cfa_offset(code, sizeof(code) - 1, is_return)

/* From the stack pointer, or 0 if nothing is inferred. With `is_return` it starts after a call. */
static int64_t x86_cfa_offset(const char *bytes, size_t size, bool is_return)
{
	struct cfi_rule saved[CFI_INFERRED_RULES_MAX];
	struct cfi_row row;

	return cfi_infer(arch_registers(ARCH_X86_64), cursor_over(bytes, size, false),
			 is_return ? 5 : 0, is_return, &row, saved) ?
		       row.cfa.offset :
		       0;
}

TEST(the_function_after_a_call_that_never_returns_is_not_followed)
{
	/* call 1f; inc %eax; ret; 1: ud2, or else ret */
	assert_int_equal(X86("\xe8\3\0\0\0\xff\xc0\xc3\x0f\x0b", true), 0);
	assert_int_equal(X86("\xe8\3\0\0\0\xff\xc0\xc3\x0f\x0b", false), 0);
	assert_int_equal(X86("\xe8\3\0\0\0\xff\xc0\xc3\xc3", true), 8);
	/* call somewhere; push %rbp; mov %rsp, %rbp; pop %rbp; ret */
	assert_int_equal(X86("\xe8\0\1\0\0\x55\x48\x89\xe5\x5d\xc3", true), 0);
}

TEST(a_stack_pointer_that_is_not_known_gives_no_rules)
{
	/* 1: pop %rax; dec %ecx; jnz 1b; ret */
	assert_int_equal(X86("\x58\xff\xc9\x75\xfb\xc3", false), 0);
	/* add %rax, %rsp; ret */
	assert_int_equal(X86("\x48\x01\xc4\xc3", false), 0);
	/* add $16, %rsp; ret */
	assert_int_equal(X86("\x48\x83\xc4\x10\xc3", false), 24);
}

TEST(any_bytes_end)
{
	uint8_t bytes[512];
	uint64_t seed = 1;
	unsigned inferred = 0;

	for (size_t round = 0; round < 20000; round++) {
		struct cfi_rule saved[CFI_INFERRED_RULES_MAX];
		struct cfi_row row;

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = hash_u64(seed++) >> 40;
		inferred += cfi_infer(arch_registers(round % 2 ? ARCH_X86_64 : ARCH_ARM64),
				      cursor_over(bytes, sizeof(bytes), false), 256, round & 2,
				      &row, saved);
	}
	assert_in_range(inferred, 1, 10000);
}

RUN_TESTS(cmocka_unit_test(x86_rules_agree_with_the_tables),
	  cmocka_unit_test(arm64_rules_agree_with_the_tables),
	  cmocka_unit_test(the_function_after_a_call_that_never_returns_is_not_followed),
	  cmocka_unit_test(a_stack_pointer_that_is_not_known_gives_no_rules),
	  cmocka_unit_test(any_bytes_end))
