/*
 * The unwinder on any registers and stack. The code is this process's own with its libraries, or
 * an ELF file of any architecture around an .eh_frame or a table of Go's from the input. An input
 * is a byte of flags, the size of that section in two bytes, the section, and then words:
 * registers, and the stack.
 *
 * libFuzzer: -runs=40000 -max_len=2048
 */
#include <dwarf.h>
#include <link.h>
#include <sanitizer/asan_interface.h>
#include <sys/utsname.h>

#include "base/hashmap.h"
#include "code/unwind/unwinder.h"
#include "data/packer.h"
#include "inputs.h"

#define STACK_START UINT64_C(0x7ff000000000)
#define JIT_START UINT64_C(0x10000000)
#define IMAGE_START UINT64_C(0x20000000)
#define IMAGE_SIZE 1024
#define KERNEL_CHAIN_WORDS 6
#define SEED_COUNT 256
#define GO_HEADER_SIZE 72
#define GO_FUNCTION_SIZE 16
#define GO_TEXT (sizeof(struct image_headers) + GO_HEADER_SIZE)

enum flags {
	ARCH_BITS = 3,
	SWAPPED = 4,
	TRIMMED = 8,
	KERNEL_CHAIN = 16,
	FEW_REGISTERS = 32,
	GO = 64,
	PRECISE = 128,
};
/* Nearly every number is no address, so a word says what it is. */
enum word_kind { WORD_SMALL, WORD_STACK, WORD_CODE, WORD_JIT, WORD_MARKER, WORD_ANY, WORD_KINDS };

struct scene {
	struct dsos *dsos;
	struct tasks *tasks;
	struct unwinder *unwinder;
	const struct register_map *map;
	VECTOR(struct mapping) code;
};

/* It lasts, because reading a library's rules anew would take most of each run. */
static struct scene own_scene;

/* libdw makes room for as many registers as a rule names, and survives being refused it. */
const char *__asan_default_options(void) /* NOLINT(*reserved-identifier,cert-dcl*) */
{
	return "allocator_may_return_null=1:max_allocation_size_mb=32";
}

static void add_mapping(struct scene *scene, struct mapping mapping)
{
	mapping.executable = true;
	tasks_apply(scene->tasks, &(struct record){ PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
						    .pid = 1, .tid = 1, .mapping = mapping });
	if (mapping.start != JIT_START)
		vector_push(&scene->code, mapping);
}

static void scene_init(struct scene *scene, enum arch arch)
{
	scene->dsos = dsos_new();
	scene->tasks = tasks_new(scene->dsos);
	scene->unwinder = unwinder_new(scene->tasks, scene->dsos, arch);
	scene->map = arch_registers(arch);
	add_mapping(scene, (struct mapping){ JIT_START, 1 << 16, 0, "[uprobes]" });
}

static void scene_release(struct scene *scene)
{
	unwinder_free(scene->unwinder);
	tasks_free(scene->tasks);
	dsos_free(scene->dsos);
	vector_release(&scene->code);
}

/* The C library and the loader have the unusual rules: for signals, stubs and new threads. */
static int map_library(struct dl_phdr_info *info, size_t size, void *scene)
{
	(void)size;
	if (!strstr(info->dlpi_name, "/libc.so") && !strstr(info->dlpi_name, "/ld"))
		return 0;
	for (const ElfW(Phdr) *p = info->dlpi_phdr; p < info->dlpi_phdr + info->dlpi_phnum; p++) {
		if (p->p_type == PT_LOAD && p->p_flags & PF_X)
			add_mapping(scene,
				    (struct mapping){ info->dlpi_addr + p->p_vaddr, p->p_memsz,
						      p->p_offset, info->dlpi_name });
	}
	return 0;
}

/* The section follows these, and its bytes are the code too. */
struct image_headers {
	Elf64_Ehdr file;
	Elf64_Phdr segment;
	Elf64_Shdr sections[4];
	char names[48];
};

static void make_image(const struct register_map *map, bool is_go, struct cursor rules,
		       struct strbuf *image)
{
	const uint8_t order = BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB;
	struct image_headers headers = {
		.file = { { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, order, EV_CURRENT },
			  ET_DYN,
			  map->elf_machine,
			  EV_CURRENT,
			  .e_entry = 8,
			  .e_phoff = offsetof(struct image_headers, segment),
			  .e_shoff = offsetof(struct image_headers, sections),
			  .e_ehsize = sizeof(Elf64_Ehdr),
			  .e_phentsize = sizeof(Elf64_Phdr),
			  .e_phnum = 1,
			  .e_shentsize = sizeof(Elf64_Shdr),
			  .e_shnum = ARRAY_SIZE(headers.sections),
			  .e_shstrndx = 1 },
		.segment = { PT_LOAD, PF_R | PF_X, .p_filesz = IMAGE_SIZE, .p_memsz = IMAGE_SIZE },
		.sections = { { 0 },
			      { 0, SHT_STRTAB, 0, 0, offsetof(struct image_headers, names),
				sizeof(headers.names) },
			      { is_go ? 16 : 1, SHT_PROGBITS, SHF_ALLOC, sizeof(headers),
				sizeof(headers), rules.left },
			      { is_go ? 27 : 11, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 32, 32,
				16 } },
		.names = "\0.eh_frame\0.plt\0.gopclntab\0.go.buildinfo",
	};

	strbuf_add(image, &headers, sizeof(headers));
	strbuf_add(image, rules.at, rules.left);
}

static uint64_t read_word(const struct scene *scene, struct cursor *in)
{
	uint8_t kind = cursor_u8(in);
	uint16_t number = cursor_u16(in);
	const struct mapping *code = &scene->code.at[(kind >> 7) % scene->code.len];

	switch ((kind & 7) % WORD_KINDS) {
	case WORD_SMALL:
		return (uint64_t)(int16_t)number;
	case WORD_STACK:
		return STACK_START + (number & 0x3ff);
	case WORD_CODE:
		return code->start + ((uint64_t)number << 4 | (kind >> 3 & 15)) % code->size;
	case WORD_JIT:
		return JIT_START + number;
	case WORD_MARKER:
		return number & 1 ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	default:
		return cursor_u64(in);
	}
}

/* On the heap and of the exact size, so that the sanitizer sees a read past the end. */
static void *read_words(const struct scene *scene, struct cursor *in, size_t most, bool swap,
			struct cursor *words)
{
	SCOPED(strbuf) bytes = { 0 };

	for (; most && in->left; most--)
		pack_u64((struct packer){ &bytes, swap }, read_word(scene, in));

	void *copy = memcpy(xmalloc(bytes.len), strbuf_text(&bytes), bytes.len);

	*words = cursor_over(copy, bytes.len, swap);
	return copy;
}

/* With `named`, the code gets names too, which for want of symbols come from .eh_frame. */
static void unwind(struct scene *scene, uint8_t flags, struct cursor in, bool named)
{
	const struct register_map *map = scene->map;
	const struct thread *thread = tasks_thread(scene->tasks, 1, 1);
	struct perf_event_attr attr = { .sample_regs_user = map->sample_mask,
					.sample_stack_user = 512 };
	struct sample sample = { .ip = JIT_START, .user_registers_abi = PERF_SAMPLE_REGS_ABI_64 };
	bool swap = flags & SWAPPED;

	if (flags & FEW_REGISTERS)
		attr.sample_regs_user &= cursor_u64(&in);
	if (flags & PRECISE) {
		attr.precise_ip = 2;
		sample.ip = read_word(scene, &in);
	}

	OWNED_MEMORY void *registers = read_words(scene, &in,
						  __builtin_popcountll(attr.sample_regs_user), swap,
						  &sample.user_registers);
	OWNED_MEMORY void *kernel_chain = read_words(scene, &in,
						     flags & KERNEL_CHAIN ? KERNEL_CHAIN_WORDS : 0,
						     swap, &sample.callchain);
	OWNED_MEMORY void *stack = read_words(scene, &in, SIZE_MAX, swap, &sample.user_stack);
	struct call_chain chain = unwinder_unwind(scene->unwinder, thread, &attr, &sample,
						  flags & TRIMMED);

	REQUIRE(registers && kernel_chain && stack && chain.count <= CALL_CHAIN_MAX);
	REQUIRE(!chain.cut || chain.ips[chain.count - 1] == chain.cut);
	for (size_t i = 0; named && i < chain.count; i++) {
		struct location place = thread_find_map(scene->tasks, thread, PERF_RECORD_MISC_USER,
							chain.ips[i]);
		const struct symbol *symbol = dso_find_symbol(dsos_get(scene->dsos, place.dso),
							      place.file_offset);

		REQUIRE(!symbol || place.file_offset - symbol->file_offset < symbol->size);
	}
}

/* 0 stands for this process. */
static const struct register_map *map_for(uint8_t flags)
{
	static const enum arch arches[] = { ARCH_UNKNOWN, ARCH_X86_64, ARCH_ARM64, ARCH_POWERPC };

	return flags & ARCH_BITS ? arch_registers(arches[flags & ARCH_BITS]) : own_scene.map;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct cursor in = cursor_over(bytes, size, false);
	uint8_t flags = cursor_u8(&in);
	struct cursor rules = cursor_split(&in, cursor_u16(&in));

	if (!(flags & ARCH_BITS)) {
		unwind(&own_scene, flags, in, false);
		return 0;
	}

	SCOPED(strbuf) image = { 0 };

	make_image(map_for(flags), flags & GO, rules, &image);

	SCOPED(memory_file) file = memory_file_of(image.at, image.len, false);
	SCOPED(scene) scene = { 0 };

	scene_init(&scene, map_for(flags)->arch);
	add_mapping(&scene, (struct mapping){ IMAGE_START, 2 * IMAGE_SIZE, 0, file.path });
	unwind(&scene, flags, in, true);
	return 0;
}

/* A CIE, and an FDE for the 64 bytes from `elf_vaddr`. */
static void pack_function(struct packer p, const char *augmentation, uint8_t return_column,
			  uint32_t elf_vaddr, const uint8_t *rules, size_t size)
{
	const uint8_t fields[] = { 1, 0x78, return_column, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4 };
	size_t start = p.out->len;

	pack_u32(p, 4 + 1 + strlen(augmentation) + 1 + sizeof(fields));
	pack_u32(p, 0);
	strbuf_add_char(p.out, 1);
	strbuf_add(p.out, augmentation, strlen(augmentation) + 1);
	strbuf_add(p.out, fields, sizeof(fields));
	pack_u32(p, 3 * 4 + 1 + size);
	pack_u32(p, p.out->len - start);
	pack_u32(p, elf_vaddr - (sizeof(struct image_headers) + p.out->len));
	pack_u32(p, 64);
	strbuf_add_char(p.out, 0);
	strbuf_add(p.out, rules, size);
}

static void pack_rules(struct packer p, const struct register_map *map)
{
	static const char landmarks[] = "\x68\x11\x80\xd2\x01\x00\x00\xd4"
					"\x0f\x05\x48\x85\xc0\x7c\x01\x74\x01\xc3"
					"\xe8\0\0\0\0\xf3\x0f\x1e\xfa\x55\x48\x89\xe5";
	const uint8_t sp = map->numbers[map->sp].dwarf, fp = map->numbers[map->fp].dwarf;
	const uint8_t ra = map->numbers[map->lr == NO_REGISTER ? map->pc : map->lr].dwarf;
	/* clang-format off */
	const uint8_t linked[] = {
		DW_CFA_def_cfa, sp, 16, DW_CFA_offset_extended, ra, 1, DW_CFA_advance_loc + 8,
		DW_CFA_offset_extended, fp, 2, DW_CFA_advance_loc + 8, DW_CFA_def_cfa_register, fp,
		DW_CFA_advance_loc + 32, DW_CFA_register, 3, fp, DW_CFA_advance_loc + 8,
		DW_CFA_undefined, ra,
	};
	const uint8_t computed[] = {
		DW_CFA_def_cfa_expression, 12, DW_OP_breg0 + sp, 8, DW_OP_dup, DW_OP_lit15,
		DW_OP_and, DW_OP_lit11, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus,
		DW_OP_plus_uconst, 8,
		DW_CFA_expression, ra, 4, DW_OP_const1u, 8, DW_OP_minus, DW_OP_dup,
		DW_CFA_val_expression, fp, 6, DW_OP_bregx, sp, 0, DW_OP_deref, DW_OP_over,
		DW_OP_drop,
	};
	/* clang-format on */

	pack_function(p, "zR", ra, 64, linked, sizeof(linked));
	pack_function(p, "zR", ra, 128, computed, sizeof(computed));
	pack_function(p, "zRS", ra, 192, computed, sizeof(computed));
	pack_zeros(p, 4 + (-p.out->len & 3));
	strbuf_add(p.out, landmarks, sizeof(landmarks));
}

static const char *const go_names[] = {
	"main.f",
	"runtime.systemstack",
	"main.f.func1",
	"runtime.morestack",
	"runtime.cgocallback",
	"runtime.systemstack_switch",
	"crosscall2",
	"runtime.asyncPreempt",
	"runtime.goschedImpl",
	"runtime.clone",
};

/* The header, the code, the names, one list of frame sizes, and the functions. */
static void pack_go_table(struct packer p, const struct register_map *map)
{
	/* No frame for 4 bytes, and then one of 8. A list cannot start at 0. */
	static const uint8_t frame_sizes[] = { 0, 2, 4, 16, GO_FUNCTION_SIZE - 4, 0 };
	const size_t count = ARRAY_SIZE(go_names), name_size = 32, entry_size = 44;
	const size_t names = GO_HEADER_SIZE + count * GO_FUNCTION_SIZE;
	const size_t values = names + count * name_size, functions = values + sizeof(frame_sizes);
	const uint64_t fields[] = { count, 0, GO_TEXT, names, 0, 0, values, functions };

	pack_u32(p, 0xfffffff1);
	strbuf_add(p.out, "\0\0\1\10", 4);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		pack_u64(p, fields[i]);
	/* Each function calls the next, in an instruction that ends at its eighth byte. */
	for (size_t i = 0; i < count; i++)
		pack_padded(p,
			    map->arch == ARCH_ARM64 ? "\0\0\0\0\3\0\0\x94" : "\0\0\0\xe8\10\0\0\0",
			    8, GO_FUNCTION_SIZE);
	for (size_t i = 0; i < count; i++)
		pack_padded(p, go_names[i], strlen(go_names[i]), name_size);
	strbuf_add(p.out, frame_sizes, sizeof(frame_sizes));
	for (size_t i = 0; i <= count; i++) {
		pack_u32(p, i * GO_FUNCTION_SIZE);
		pack_u32(p, (count + 1) * 8 + i * entry_size);
	}
	for (size_t i = 0; i < count; i++) {
		pack_u32(p, i * GO_FUNCTION_SIZE);
		pack_u32(p, i * name_size);
		pack_zeros(p, 8);
		pack_u32(p, 1);
		pack_zeros(p, 20);
		/* The second moves to another stack. */
		strbuf_add(p.out, i == 1 ? "\0\2\0" : "\0\0\0", 4);
	}
}

static void pack_word(struct packer p, enum word_kind kind, uint16_t number)
{
	strbuf_add_char(p.out, (char)kind);
	pack_u16(p, number);
}

/* An address of code that differs from one call to the next. In Go's, a call returns there. */
static void pack_code_word(struct packer p, uint8_t flags)
{
	uint64_t choice = hash_bytes(p.out->at, p.out->len);
	uint64_t in_go = GO_TEXT + choice % ARRAY_SIZE(go_names) * GO_FUNCTION_SIZE + 8;

	if (flags & GO)
		pack_word(p, WORD_CODE | (in_go & 15) << 3, in_go >> 4);
	else
		pack_word(p, WORD_CODE, 1 + choice % (flags & ARCH_BITS ? 16 : UINT16_MAX));
}

/* A stack of linked frames, with return addresses here and there. */
static void write_seed_for(uint8_t flags)
{
	const struct register_map *map = map_for(flags);
	SCOPED(strbuf) rules = { 0 };
	SCOPED(strbuf) seed = { 0 };
	struct packer p = { &seed, false };

	if (flags & ARCH_BITS)
		(flags & GO ? pack_go_table : pack_rules)((struct packer){ &rules, false }, map);
	strbuf_add_char(&seed, (char)flags);
	pack_u16(p, rules.len);
	strbuf_add(&seed, rules.at, rules.len);
	if (flags & FEW_REGISTERS)
		pack_u64(p, UINT64_MAX);
	if (flags & PRECISE)
		pack_code_word(p, flags);
	for (uint64_t rest = map->sample_mask; rest; rest &= rest - 1) {
		if (__builtin_ctzll(rest) == map->numbers[map->pc].perf)
			pack_code_word(p, flags);
		else
			pack_word(p, WORD_STACK, 0);
	}
	for (unsigned i = 0; flags & KERNEL_CHAIN && i < KERNEL_CHAIN_WORDS; i++) {
		if (i && flags & GO)
			pack_code_word(p, flags);
		else
			pack_word(p, i ? WORD_JIT : WORD_MARKER, 2 * i);
	}
	for (unsigned i = 1; i <= 12; i++) {
		pack_word(p, WORD_STACK, 16 * i);
		if (i % 5)
			pack_code_word(p, flags);
		else
			pack_word(p, WORD_JIT, i);
	}
	write_seed(flags, &seed);
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
	struct utsname host;

	REQUIRE(uname(&host) == 0 && arch_registers(arch_from_name(host.machine)));
	scene_init(&own_scene, arch_from_name(host.machine));
	dl_iterate_phdr(map_library, &own_scene);
	REQUIRE(own_scene.code.len);
	if (!wants_seeds(*count, *arguments))
		return 0;
	for (unsigned flags = 0; flags < SEED_COUNT; flags++)
		write_seed_for(flags);
	exit(EXIT_SUCCESS);
}
