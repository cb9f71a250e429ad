/* Joins a sample's kernel frames and its unwound user frames into one call chain. */
#include "code/unwind/unwinder.h"

#include "code/task/maps.h"
#include "code/unwind/walk.h"

/* To stay within a record's size, the kernel takes its other fields off the largest copies. */
#define SURE_COPY_BYTES (60 * 1024)
/* The most kernel frames that a sample in the entry of a system call has. */
#define MOST_ENTRY_FRAMES 2

struct unwinder *unwinder_new(struct tasks *tasks, struct dsos *dsos, enum arch arch)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	unwinder->tasks = tasks;
	unwinder->dsos = dsos;
	unwinder->map = arch_registers(arch);
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	vector_for_each(struct cfi *, cfi, &unwinder->cfi)
		cfi_free(*cfi);
	vector_release(&unwinder->cfi);
	generated_free(unwinder->generated);
	free(unwinder);
}

void unwinder_read_processes(struct unwinder *unwinder)
{
	if (unwinder->map)
		unwinder->generated = generated_new(unwinder->map);
}

static void load_registers(struct frame_state *frame, uint64_t mask, struct cursor registers)
{
	const struct register_map *map = frame->map;
	uint64_t by_number[64];

	for (uint64_t rest = mask; rest; rest &= rest - 1)
		by_number[__builtin_ctzll(rest)] = cursor_u64(&registers);
	for (uint8_t i = 0; i < map->count && !registers.failed; i++) {
		if (mask >> map->numbers[i].perf & 1)
			frame_set(frame, i, by_number[map->numbers[i].perf]);
	}
}

static bool is_mapped(const struct walk *walk, uint64_t ip)
{
	return maps_find(walk->thread->space, ip);
}

static bool is_x86(const struct unwinder *unwinder)
{
	return unwinder->map && unwinder->map->arch == ARCH_X86_64;
}

/* AMD's ibs_op and ibs_fetch are PMUs of their own, and need no :p. */
static bool is_precise(const struct perf_event_attr *attr)
{
	return attr->precise_ip || attr->type >= PERF_TYPE_MAX;
}

static enum stack_cut unwind_user(struct walk *walk, const struct perf_event_attr *attr,
				  const struct sample *sample, bool trimmed)
{
	struct frame_state *frame = &walk->frame;
	const struct register_map *map = frame->map;
	bool in_kernel = walk->unwinder->count > 0;
	uint64_t interrupted_ip = cursor_u64(&walk->kernel_chain);

	walk_add(walk, PERF_CONTEXT_USER);
	if (map)
		load_registers(frame, attr->sample_regs_user, sample->user_registers);
	if (!map || !frame_knows(frame, map->pc)) {
		if (!in_kernel)
			walk_add(walk, sample->ip);
		return STACK_CUT_NO_RULE;
	}

	const uint64_t *pc = &frame->values[map->pc];

	if (sample->user_registers_abi != PERF_SAMPLE_REGS_ABI_64 || !frame_knows(frame, map->sp)) {
		walk_add(walk, *pc);
		return STACK_CUT_NO_RULE;
	}
	/* Within exec, the registers are those of a program that is gone, and its stack with it. */
	if (in_kernel && !frame->stack.left && !trimmed && attr->sample_stack_user &&
	    !is_mapped(walk, *pc)) {
		walk->unwinder->count--;
		return STACK_WHOLE;
	}
	frame->stack_address = frame->values[map->sp];
	walk->first_fp = frame->values[map->fp];
	if (is_x86(walk->unwinder) &&
	    (interrupted_ip ? interrupted_ip != *pc : is_precise(attr) && sample->ip == *pc) &&
	    !precise_choose_pc(walk, interrupted_ip)) {
		walk_add(walk, *pc);
		return STACK_CUT_REGISTERS;
	}
	return walk_frames(walk);
}

/* Copies the kernel's chain to its end, or up to the user's part and over the marker of that. */
static enum stack_cut copy_chain(struct walk *walk, bool *has_user_part)
{
	*has_user_part = false;
	while (walk->kernel_chain.left) {
		uint64_t ip = cursor_u64(&walk->kernel_chain);

		*has_user_part = ip == PERF_CONTEXT_USER;
		if (*has_user_part)
			break;
		if (stack_cut_of(ip) && ip != STACK_GAP)
			return stack_cut_of(ip);
		if (!walk_add(walk, ip))
			return STACK_CUT_DEPTH;
	}
	return STACK_WHOLE;
}

/*
 * An NMI in the entry of a system call finds the user's registers half saved. The kernel then gives
 * none, but follows frame pointers from them all the same, unless perf has turned that off. Kernel
 * threads have no registers either, nor has a task that is far into its exit.
 */
static bool lacks_registers(const struct walk *walk, const struct perf_event_attr *attr,
			    const struct sample *sample, bool has_user_part)
{
	if (!attr->sample_stack_user)
		return false;
	if (!attr->exclude_callchain_user)
		return has_user_part;
	return is_mapped(walk, sample->ip) || (walk->thread->space->program.size &&
					       walk->unwinder->count <= 1 + MOST_ENTRY_FRAMES);
}

static enum stack_cut add_user_part(struct walk *walk, const struct perf_event_attr *attr,
				    const struct sample *sample, bool has_user_part, bool trimmed)
{
	if (sample->user_registers.left) {
		enum stack_cut cut = unwind_user(walk, attr, sample, trimmed);

		if (cut != STACK_CUT_COPY)
			return cut;
		if (trimmed)
			return STACK_CUT_TRIMMED;
		return sample->user_stack.left < MIN(attr->sample_stack_user, SURE_COPY_BYTES) ?
			       STACK_CUT_PAGE :
			       cut;
	}
	if (lacks_registers(walk, attr, sample, has_user_part)) {
		walk_add(walk, PERF_CONTEXT_USER);
		if (is_mapped(walk, sample->ip))
			walk_add(walk, sample->ip);
		return STACK_CUT_REGISTERS;
	}
	if (has_user_part)
		walk_add(walk, PERF_CONTEXT_USER);
	return copy_chain(walk, &has_user_part);
}

struct call_chain unwinder_unwind(struct unwinder *unwinder, const struct thread *thread,
				  const struct perf_event_attr *attr, const struct sample *sample,
				  bool trimmed)
{
	struct walk walk = {
		.unwinder = unwinder,
		.thread = thread,
		.frame = { .map = unwinder->map, .interrupted = true, .stack = sample->user_stack },
		.kernel_chain = sample->callchain,
		.kernel_chain_is_full = attr->sample_max_stack &&
					sample->callchain.left / WORD > attr->sample_max_stack,
	};
	bool has_user_part;

	unwinder->count = 0;
	if (unwinder->generated)
		generated_start_sample(unwinder->generated);

	enum stack_cut cut = copy_chain(&walk, &has_user_part);
	size_t first = unwinder->count + 1;

	if (cut == STACK_WHOLE)
		cut = add_user_part(&walk, attr, sample, has_user_part, trimmed);
	if (is_precise(attr) && is_x86(unwinder) && first < unwinder->count &&
	    unwinder->ips[first] != sample->ip)
		precise_fit_chain(&walk, sample->ip, first);
	if (cut != STACK_WHOLE)
		unwinder->ips[unwinder->count++] = cut;
	return (struct call_chain){ unwinder->ips, unwinder->count, cut };
}
