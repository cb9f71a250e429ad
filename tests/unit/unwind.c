/* Made-up stacks. Code with rules is this program's own, so those tests need x86-64. */
#include <link.h>

#include "code/unwind/unwinder.h"
#include "unit.h"

#define JIT UINT64_C(0x10000000)
#define OTHER_JIT UINT64_C(0x20000000)
#define DATA UINT64_C(0x30000000)
#define GONE UINT64_C(0x40000000)
#define KERNEL_IP UINT64_C(0xffffffff81000000)
#define WORDS 10000
/* The address of a word of the stack. */
#define AT(word) (UINT64_C(0x7ff000000000) + 8 * (uint64_t)(word))

#define LIST(...) (uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ }))
#define EXPECT(scene, ...) expect(scene, LIST(PERF_CONTEXT_USER, __VA_ARGS__))
#define SCENE(name, arch)           \
	SCOPED(scene) name = { 0 }; \
	scene_init(&name, arch)

struct scene {
	struct dsos *dsos;
	struct tasks *tasks;
	struct unwinder *unwinder;
	const struct register_map *map;
	uint64_t registers[REGISTERS_MAX], mask, abi;
	uint64_t *stack;
	size_t copied; /* in words */
	uint64_t chain[16];
	size_t chain_count;
	size_t absent; /* words that were asked for beyond those copied */
	uint64_t precise_ip; /* the address of a precise sample, or 0 */
	bool swap, trimmed;
};

static void map(struct scene *scene, struct mapping mapping)
{
	struct record record = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, .pid = 1, .tid = 1,
				 .mapping = mapping };

	tasks_apply(scene->tasks, &record);
}

static int map_this_program(struct dl_phdr_info *info, size_t size, void *scene)
{
	(void)size;
	for (const ElfW(Phdr) *p = info->dlpi_phdr; p < info->dlpi_phdr + info->dlpi_phnum; p++) {
		if (p->p_type == PT_LOAD && p->p_flags & PF_X)
			map(scene,
			    (struct mapping){ info->dlpi_addr + p->p_vaddr, p->p_memsz, p->p_offset,
					      "/proc/self/exe", .executable = true });
	}
	return 1;
}

static void scene_init(struct scene *scene, enum arch arch)
{
	scene->dsos = dsos_new();
	scene->tasks = tasks_new(scene->dsos);
	scene->unwinder = unwinder_new(scene->tasks, scene->dsos, arch);
	scene->map = arch_registers(arch ? arch : ARCH_X86_64);
	scene->mask = scene->map->sample_mask;
	scene->abi = PERF_SAMPLE_REGS_ABI_64;
	scene->stack = xcalloc(WORDS, sizeof(uint64_t));
	scene->copied = WORDS;
	scene->registers[scene->map->sp] = AT(0);
	map(scene, (struct mapping){ JIT, 4096, 0, "//anon", .executable = true });
	map(scene, (struct mapping){ OTHER_JIT, 4096, 0, "[uprobes]", .executable = true });
	map(scene, (struct mapping){ DATA, 4096, 0, "[heap]", .executable = false });
	map(scene, (struct mapping){ GONE, 4096, 0, "/nonexistent/a.out", .executable = true });
	dl_iterate_phdr(map_this_program, scene);
}

static void scene_release(struct scene *scene)
{
	unwinder_free(scene->unwinder);
	tasks_free(scene->tasks);
	dsos_free(scene->dsos);
	free(scene->stack);
}

static void start_at(struct scene *scene, uint64_t pc, uint64_t fp)
{
	scene->registers[scene->map->pc] = pc;
	scene->registers[scene->map->fp] = fp;
}

static void put(struct scene *scene, size_t word, const uint64_t *values, size_t count)
{
	memcpy(scene->stack + word, values, count * sizeof(*values));
}

static void set_chain(struct scene *scene, const uint64_t *ips, size_t count)
{
	memcpy(scene->chain, ips, count * sizeof(*ips));
	scene->chain_count = count;
}

/* On the heap and of the exact size, so that a sanitizer sees any read past the end. */
static uint64_t *encode(const uint64_t *words, size_t count, bool swap, struct cursor *cursor)
{
	uint64_t *copy = xcalloc(MAX(count, 1), sizeof(*copy));

	for (size_t i = 0; i < count; i++)
		copy[i] = swap ? bswap_64(words[i]) : words[i];
	*cursor = cursor_over(copy, count * sizeof(*copy), swap);
	return copy;
}

static struct call_chain unwind(struct scene *scene)
{
	struct perf_event_attr attr = { .sample_regs_user = scene->mask,
					.sample_stack_user = 8 * MAX(scene->copied + scene->absent,
								     1) };
	struct sample sample = { .ip = JIT + 9, .user_registers_abi = scene->abi };
	uint64_t by_number[64] = { 0 }, packed[64];
	size_t count = 0;

	if (scene->precise_ip) {
		attr.precise_ip = 2;
		sample.ip = scene->precise_ip;
	}
	for (size_t i = 0; i < scene->map->count; i++)
		by_number[scene->map->numbers[i].perf] = scene->registers[i];
	for (size_t i = 0; i < 64; i++) {
		if (scene->mask >> i & 1)
			packed[count++] = by_number[i];
	}

	OWNED_MEMORY uint64_t *registers = encode(packed, count, scene->swap,
						  &sample.user_registers);
	OWNED_MEMORY uint64_t *stack = encode(scene->stack, scene->copied, scene->swap,
					      &sample.user_stack);
	OWNED_MEMORY uint64_t *chain = encode(scene->chain, scene->chain_count, scene->swap,
					      &sample.callchain);

	return unwinder_unwind(scene->unwinder, tasks_thread(scene->tasks, 1, 1), &attr, &sample,
			       scene->trimmed);
}

/* In either byte order. */
static void expect(struct scene *scene, const uint64_t *ips, size_t count)
{
	for (int swap = 0; swap < 2; swap++) {
		scene->swap = swap;

		struct call_chain chain = unwind(scene);

		for (size_t i = 0; i < MIN(count, chain.count); i++)
			assert_int_equal(chain.ips[i], ips[i]);
		assert_int_equal(chain.count, count);
		assert_int_equal(chain.cut, stack_cut_of(ips[count - 1]));
	}
}

TEST(frame_pointers_lead_only_into_code)
{
	SCENE(s, ARCH_X86_64);

	start_at(&s, JIT, AT(2));
	put(&s, 2, LIST(AT(6), JIT + 10, 0, 0, AT(8), JIT + 20, 0, DATA + 8));
	EXPECT(&s, JIT, JIT + 10, JIT + 20, STACK_CUT_NO_RULE);
	s.mask = 0xff0fff; /* perf's */
	EXPECT(&s, JIT, JIT + 10, JIT + 20, STACK_CUT_NO_RULE);
	s.stack[6] = AT(2); /* a loop */
	EXPECT(&s, JIT, JIT + 10, JIT + 20, STACK_CUT_NO_RULE);
	s.copied = 7;
	EXPECT(&s, JIT, JIT + 10, STACK_CUT_COPY);
	s.absent = 1;
	EXPECT(&s, JIT, JIT + 10, STACK_CUT_PAGE);
	s.trimmed = true;
	EXPECT(&s, JIT, JIT + 10, STACK_CUT_TRIMMED);
}

TEST(nothing_is_guessed)
{
	SCENE(s, ARCH_X86_64);
	SCENE(unknown, ARCH_UNKNOWN);

	put(&s, 0, LIST(0, JIT + 10));
	start_at(&s, GONE, AT(0));
	EXPECT(&s, GONE, STACK_CUT_NO_RULE);
	start_at(&s, JIT, AT(0));
	s.abi = PERF_SAMPLE_REGS_ABI_32;
	EXPECT(&s, JIT, STACK_CUT_NO_RULE);
	EXPECT(&unknown, JIT + 9, STACK_CUT_NO_RULE);
}

TEST(tasks_without_a_user_stack_are_whole)
{
	SCENE(s, ARCH_X86_64);

	set_chain(&s, LIST(PERF_CONTEXT_KERNEL, KERNEL_IP));
	start_at(&s, 0x50000000, 0);
	s.copied = 0;
	expect(&s, LIST(PERF_CONTEXT_KERNEL, KERNEL_IP));
	start_at(&s, JIT, AT(0));
	expect(&s, LIST(PERF_CONTEXT_KERNEL, KERNEL_IP, PERF_CONTEXT_USER, JIT, STACK_CUT_PAGE));
	s.mask = 0;
	expect(&s, LIST(PERF_CONTEXT_KERNEL, KERNEL_IP));
}

TEST(without_registers_the_kernels_user_frames_are_not_believed)
{
	SCENE(s, ARCH_X86_64);

	s.mask = s.abi = PERF_SAMPLE_REGS_ABI_NONE;
	s.precise_ip = KERNEL_IP;
	set_chain(&s, LIST(PERF_CONTEXT_KERNEL, KERNEL_IP, PERF_CONTEXT_USER, JIT, JIT + 10));
	expect(&s, LIST(PERF_CONTEXT_KERNEL, KERNEL_IP, PERF_CONTEXT_USER, STACK_CUT_REGISTERS));
}

TEST(depth_is_bounded)
{
	SCENE(s, ARCH_X86_64);

	start_at(&s, JIT, AT(0));
	for (size_t i = 0; i < WORDS; i += 2)
		put(&s, i, LIST(AT(i + 2), JIT + 10));

	struct call_chain chain = unwind(&s);

	assert_int_equal(chain.count, CALL_CHAIN_MAX);
	assert_int_equal(chain.ips[chain.count - 1], STACK_CUT_DEPTH);
}

TEST(arm64_strips_signatures_and_knows_a_leaf_by_lr)
{
	const uint64_t signature = UINT64_C(0x3a) << 48;
	SCENE(s, ARCH_ARM64);

	start_at(&s, JIT, AT(0));
	put(&s, 0, LIST(0, signature | (OTHER_JIT + 8)));
	s.registers[s.map->lr] = JIT + 4; /* left by a call of its own */
	EXPECT(&s, JIT, OTHER_JIT + 8, STACK_CUT_NO_RULE);
	s.registers[s.map->lr] = OTHER_JIT + 8;
	EXPECT(&s, JIT, OTHER_JIT + 8, STACK_CUT_NO_RULE);
	s.registers[s.map->lr] = signature | (OTHER_JIT + 4);
	EXPECT(&s, JIT, OTHER_JIT + 4, OTHER_JIT + 8, STACK_CUT_NO_RULE);
}

TEST(power_follows_the_back_chain)
{
	SCENE(s, ARCH_POWERPC);

	start_at(&s, JIT, AT(0));
	s.registers[s.map->lr] = JIT + 4;
	put(&s, 0, LIST(AT(4), 0, 0, 0, AT(8), 0, JIT + 8, 0, 0, 0, JIT + 12));
	EXPECT(&s, JIT, JIT + 8, JIT + 12);
	s.stack[8] = AT(4);
	EXPECT(&s, JIT, JIT + 8, JIT + 12, STACK_CUT_NO_RULE);
}

#ifdef __x86_64__
/* The address of each is one past a byte that has the same rules, so it can be returned to. */
#define CODE(name, rules)                                                    \
	extern const char name[];                                            \
	__asm__(".pushsection .text\n.cfi_startproc\n" rules "\nnop\n" #name \
		": nop\n.cfi_endproc\n.popsection")
#else
#define CODE(name, rules) static const char *const name = NULL
#endif
#define IP(name) ((uint64_t)(uintptr_t)(name))

CODE(outermost, ".cfi_undefined rip");
CODE(three_words, ".cfi_def_cfa_offset 24");
CODE(saves_rbx, ".cfi_def_cfa_offset 16\n.cfi_offset rbx, -16");
CODE(popped_rbx, ".cfi_offset rbx, -16");
CODE(by_rbx, ".cfi_def_cfa rbx, 8");
CODE(linked, ".cfi_def_cfa rbp, 16\n.cfi_offset rbp, -16");
/* The CFA is the word at rbp - 8. */
CODE(realigned, ".cfi_escape 0x0f, 3, 0x76, 0x78, 0x06");
/* An expression that jumps to itself. */
CODE(endless, ".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff");
CODE(trampoline, ".cfi_signal_frame");

#ifdef __x86_64__
extern const char after_call[], body[];
__asm__(".pushsection .text\n.cfi_startproc\n.cfi_undefined rip\ncall 1f\nafter_call: nop\n"
	".cfi_endproc\n.cfi_startproc\n1: push %rbp\n.cfi_def_cfa_offset 16\nbody: nop\n"
	".cfi_endproc\n.popsection");
#else
CODE(after_call, "");
CODE(body, "");
#endif

static void need_rules(void)
{
#ifndef __x86_64__
	skip();
#endif
}

TEST(rules_carry_other_registers)
{
	need_rules();
	SCENE(s, ARCH_X86_64);

	start_at(&s, IP(saves_rbx), 0);
	put(&s, 0, LIST(AT(7), IP(three_words), JIT, JIT, IP(by_rbx), JIT, JIT, IP(outermost)));
	EXPECT(&s, IP(saves_rbx), IP(three_words), IP(by_rbx), IP(outermost));
	s.copied = 7;
	EXPECT(&s, IP(saves_rbx), IP(three_words), IP(by_rbx), STACK_CUT_COPY);
	start_at(&s, IP(popped_rbx), 0);
	s.registers[3] = AT(2);
	put(&s, 0, LIST(IP(by_rbx), JIT, IP(outermost)));
	EXPECT(&s, IP(popped_rbx), IP(by_rbx), IP(outermost));
}

TEST(expressions_run_and_end)
{
	need_rules();
	SCENE(s, ARCH_X86_64);

	start_at(&s, IP(realigned), AT(2));
	put(&s, 0, LIST(JIT, AT(5), JIT, JIT, IP(outermost)));
	EXPECT(&s, IP(realigned), IP(outermost));
	start_at(&s, IP(endless), AT(2));
	EXPECT(&s, IP(endless), STACK_CUT_NO_RULE);
}

TEST(an_interrupted_frame_is_stored_one_byte_on)
{
	need_rules();
	SCENE(s, ARCH_X86_64);

	start_at(&s, IP(three_words), 0);
	put(&s, 2, LIST(IP(trampoline), IP(outermost) - 1));
	EXPECT(&s, IP(three_words), IP(trampoline) + 1, IP(outermost));
}

TEST(the_kernels_chain_serves_only_where_it_joins)
{
	need_rules();
	SCENE(s, ARCH_X86_64);

	start_at(&s, IP(linked), AT(0));
	put(&s, 0, LIST(AT(100), IP(linked)));
	s.copied = 2;
	set_chain(&s, LIST(PERF_CONTEXT_USER, IP(linked), IP(linked), JIT + 1, IP(outermost)));
	EXPECT(&s, IP(linked), IP(linked), JIT + 1, IP(outermost));
	/* The kernel skipped the caller of a function that has no frame pointer. */
	s.chain[3] = IP(three_words);
	EXPECT(&s, IP(linked), IP(linked), IP(three_words), STACK_CUT_COPY);
	s.stack[1] = s.chain[2] = IP(three_words);
	EXPECT(&s, IP(linked), IP(three_words), STACK_CUT_COPY);
}

TEST(a_frame_pointer_of_a_function_further_out_is_not_followed)
{
	need_rules();
	SCENE(s, ARCH_X86_64);

	start_at(&s, JIT, AT(0));
	put(&s, 0, LIST(0, IP(after_call)));
	EXPECT(&s, JIT, STACK_CUT_NO_RULE);
	s.stack[1] = IP(outermost);
	EXPECT(&s, JIT, IP(outermost));
}

TEST(ibs_registers_are_unwound_from_the_interrupt)
{
	need_rules();
	SCENE(s, ARCH_X86_64);

	/* The interrupt came at `body`, and the sampled instruction is the push before it. */
	put(&s, 0, LIST(IP(three_words), IP(after_call)));
	set_chain(&s, LIST(PERF_CONTEXT_USER, IP(body)));
	s.precise_ip = IP(body) - 1;
	start_at(&s, s.precise_ip, 0);
	EXPECT(&s, s.precise_ip, IP(after_call));
	/* PEBS may give the registers of the sampled instruction instead. */
	put(&s, 0, LIST(IP(after_call), 0));
	EXPECT(&s, s.precise_ip, IP(after_call));
}

static uint64_t random_word(uint64_t *seed)
{
	const uint64_t code[] = { JIT + 1,    IP(three_words), IP(saves_rbx),  IP(by_rbx),
				  IP(linked), IP(realigned),   IP(trampoline), UINT64_MAX };

	*seed = *seed * 6364136223846793005 + 1442695040888963407;
	if (*seed >> 63)
		return code[(*seed >> 33) % ARRAY_SIZE(code)];
	return *seed >> 60 ? AT((*seed >> 33) % 70) : *seed;
}

TEST(any_bytes_give_a_well_formed_chain)
{
	uint64_t seed = 1;

	for (enum arch arch = ARCH_X86_64; arch <= ARCH_POWERPC; arch++) {
		SCENE(s, arch);

		for (size_t round = 0; round < 20000; round++) {
			s.copied = round % 64;
			for (size_t i = 0; i < s.copied; i++)
				s.stack[i] = random_word(&seed);
			for (size_t i = 0; i < s.map->count; i++)
				s.registers[i] = i == s.map->sp ? AT(0) : random_word(&seed);

			struct call_chain chain = unwind(&s);

			assert_in_range(chain.count, 2, CALL_CHAIN_MAX);
			for (size_t i = 2; i < chain.count - 1; i++)
				assert_in_range(chain.ips[i], STACK_CUT_END, PERF_CONTEXT_MAX - 1);
		}
	}
}

RUN_TESTS(cmocka_unit_test(frame_pointers_lead_only_into_code),
	  cmocka_unit_test(nothing_is_guessed),
	  cmocka_unit_test(tasks_without_a_user_stack_are_whole),
	  cmocka_unit_test(without_registers_the_kernels_user_frames_are_not_believed),
	  cmocka_unit_test(ibs_registers_are_unwound_from_the_interrupt),
	  cmocka_unit_test(depth_is_bounded),
	  cmocka_unit_test(arm64_strips_signatures_and_knows_a_leaf_by_lr),
	  cmocka_unit_test(power_follows_the_back_chain),
	  cmocka_unit_test(rules_carry_other_registers), cmocka_unit_test(expressions_run_and_end),
	  cmocka_unit_test(an_interrupted_frame_is_stored_one_byte_on),
	  cmocka_unit_test(the_kernels_chain_serves_only_where_it_joins),
	  cmocka_unit_test(a_frame_pointer_of_a_function_further_out_is_not_followed),
	  cmocka_unit_test(any_bytes_give_a_well_formed_chain))
