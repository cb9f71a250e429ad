/* Infers an unwind row by following the instructions to a return. */
#include "code/unwind/cfi_infer.h"

#include "base/hashmap.h"
#include "code/unwind/machine_code.h"

#define WORD 8
#define MOST_INSTRUCTIONS 20000
#define MOST_PATHS 256
#define MOST_STORES 24
/* How many calls deep it is checked that a function returns. */
#define MOST_NESTED_CALLS 3

/* In terms of the registers and the memory as they are where the search starts. */
struct value {
	uint8_t base; /* NO_REGISTER if the value is unknown */
	bool in_memory; /* it is the word at base + offset, and not that sum */
	int32_t offset;
};

static const struct value unknown = { NO_REGISTER };

struct path {
	uint64_t offset;
	unsigned calls; /* how many it has passed */
	struct value sp_at_call; /* the highest, of those calls */
	struct value registers[REGISTERS_MAX];
	unsigned store_count;
	struct store {
		struct value address, value;
	} stores[MOST_STORES];
};

struct search {
	const struct register_map *map;
	struct cursor code;
	unsigned depth; /* above 0, it only asks whether a callee returns */
	bool checks_calls; /* a path goes on only after a call that is seen to return */
	unsigned *instructions_left; /* shared with the searches in callees */

	VECTOR(struct path) waiting;
	struct hashmap seen; /* the stack pointer, by the offset of each instruction so far */
	bool sp_varies; /* as in a loop that pushes */
	struct value cfa, return_address;
	struct path found;
};

static bool is_plain(struct value value)
{
	return value.base != NO_REGISTER && !value.in_memory;
}

static bool is_same(struct value a, struct value b)
{
	return a.base == b.base && a.in_memory == b.in_memory && a.offset == b.offset;
}

static struct value plus(struct value value, int32_t offset)
{
	if (offset &&
	    (!is_plain(value) || __builtin_add_overflow(value.offset, offset, &value.offset)))
		return unknown;
	return value;
}

static struct value load(const struct path *path, struct value address)
{
	if (!is_plain(address))
		return unknown;
	for (unsigned i = 0; i < path->store_count; i++) {
		if (is_same(path->stores[i].address, address))
			return path->stores[i].value;
	}
	return (struct value){ address.base, true, address.offset };
}

/* Registers are saved early on, so the stores that do not fit are the least important. */
static void store(struct path *path, struct value address, struct value value)
{
	unsigned i = 0;

	while (i < path->store_count && !is_same(path->stores[i].address, address))
		i++;
	if (i == MOST_STORES || !is_plain(address))
		return;
	path->stores[i] = (struct store){ address, value };
	path->store_count += i == path->store_count;
}

static void apply(struct path *path, const struct move *move)
{
	struct value sum = move->base == NO_REGISTER ?
				   unknown :
				   plus(path->registers[move->base], move->offset);

	if (move->kind == MOVE_STORE)
		store(path, sum, move->reg == NO_REGISTER ? unknown : path->registers[move->reg]);
	else if (move->reg != NO_REGISTER)
		path->registers[move->reg] = move->kind == MOVE_LOAD ? load(path, sum) : sum;
}

/* Whether the ABI has a function leave the register as it found it. */
static bool is_preserved(const struct register_map *map, uint8_t index)
{
	/* x19 to x29; rbx, rbp and r12 to r15 */
	uint64_t mask = map->arch == ARCH_ARM64 ? 0x3ff80000 : 0xf048;

	return mask >> index & 1;
}

static void pass_call(const struct register_map *map, struct path *path)
{
	struct value sp = path->registers[map->sp];

	for (uint8_t i = 0; i < map->count; i++) {
		if (i != map->sp && !is_preserved(map, i))
			path->registers[i] = unknown;
	}
	if (!path->calls++ || sp.base != path->sp_at_call.base ||
	    sp.offset > path->sp_at_call.offset)
		path->sp_at_call = sp;
}

static bool conclude(struct search *search, const struct path *path, struct value cfa,
		     struct value return_address)
{
	const struct register_map *map = search->map;
	int32_t least_bytes = map->lr == NO_REGISTER ? WORD : 0;

	search->cfa = cfa;
	search->return_address = return_address;
	search->found = *path;
	return is_plain(cfa) && return_address.base != NO_REGISTER &&
	       (cfa.base != map->sp || (!search->sp_varies && cfa.offset >= least_bytes));
}

static bool conclude_at_return(struct search *search, const struct path *path, int32_t released)
{
	const struct register_map *map = search->map;
	struct value sp = path->registers[map->sp];

	if (map->lr != NO_REGISTER)
		return conclude(search, path, sp, path->registers[map->lr]);
	return conclude(search, path, plus(sp, WORD + released), load(path, sp));
}

/* x86's `mov %rsp, %rbp`, just after `push %rbp`. */
static bool links_frame(const struct register_map *map, const struct path *path,
			const struct decoded *decoded)
{
	const struct move *move = decoded->moves;
	struct value top = load(path, path->registers[map->sp]);

	return map->lr == NO_REGISTER && decoded->move_count == 1 && move->kind == MOVE_ADD &&
	       move->reg == map->fp && move->base == map->sp && !move->offset &&
	       is_same(top, path->registers[map->fp]);
}

/* arm64's store of lr, which after a call is only ever the start of the next function. */
static bool saves_stale_lr(const struct register_map *map, const struct path *path,
			   const struct move *move)
{
	return path->calls && move->kind == MOVE_STORE && map->lr != NO_REGISTER &&
	       move->reg == map->lr && path->registers[map->lr].base == NO_REGISTER;
}

/* Whether the path has popped a frame that was linked, as before a tail call. */
static bool has_left_frame(const struct register_map *map, const struct path *path)
{
	struct value fp = path->registers[map->fp];

	return path->registers[map->sp].base == map->fp && fp.base == map->fp && fp.in_memory &&
	       !fp.offset;
}

/* False if another path has been here. */
static bool visit(struct search *search, const struct path *path)
{
	struct value sp = path->registers[search->map->sp];
	bool is_relative = is_plain(sp) && sp.base == search->map->sp;
	uint32_t height = is_relative ? (uint32_t)sp.offset * 2 : 1;
	uint32_t before = hashmap_get(&search->seen, path->offset);

	if (before == HASHMAP_ABSENT)
		hashmap_put(&search->seen, path->offset, height);
	else if (before != height && !path->calls)
		search->sp_varies = true;
	return before == HASHMAP_ABSENT;
}

static void postpone(struct search *search, const struct path *path, uint64_t offset)
{
	if (search->waiting.len < MOST_PATHS) {
		vector_push(&search->waiting, *path);
		vector_last(&search->waiting)->offset = offset;
	}
}

static bool run_search(struct search *search, uint64_t offset, bool is_return);

/* NOLINTBEGIN(misc-no-recursion): MOST_NESTED_CALLS bounds it. */
static bool call_returns(const struct search *search, const struct decoded *call, uint64_t next)
{
	struct search inner = { search->map, search->code, search->depth + 1, true,
				search->instructions_left };

	if (!search->checks_calls ||
	    machine_code_decode(search->map->arch, search->code, next).flow == FLOW_RETURN)
		return true;
	return call->flow == FLOW_CALL && search->depth < MOST_NESTED_CALLS &&
	       run_search(&inner, call->target, false);
}

/* Runs until the path ends, or waits after a call. True if it has shown the return address. */
static bool follow(struct search *search, struct path *path)
{
	const struct register_map *map = search->map;

	while (*search->instructions_left && visit(search, path)) {
		struct decoded decoded = machine_code_decode(map->arch, search->code, path->offset);
		uint64_t next = path->offset + decoded.size;

		--*search->instructions_left;
		if (!search->depth && links_frame(map, path, &decoded)) {
			path->registers[map->sp] = plus(path->registers[map->sp], WORD);
			return !path->calls && conclude_at_return(search, path, 0);
		}
		for (size_t i = 0; i < decoded.move_count; i++) {
			if (saves_stale_lr(map, path, &decoded.moves[i]))
				return false;
			apply(path, &decoded.moves[i]);
		}
		switch (decoded.flow) {
		case FLOW_NEXT:
			path->offset = next;
			break;
		case FLOW_BRANCH: /* Loops first, to see whether they move the stack pointer. */
			postpone(search, path, MAX(next, decoded.target));
			path->offset = MIN(next, decoded.target);
			break;
		case FLOW_JUMP:
			path->offset = decoded.target;
			break;
		case FLOW_CALL:
		case FLOW_CALL_INDIRECT:
			pass_call(map, path);
			if (call_returns(search, &decoded, next))
				postpone(search, path, next);
			return false;
		case FLOW_JUMP_INDIRECT:
			return has_left_frame(map, path) && conclude_at_return(search, path, 0);
		case FLOW_JUMP_BY_GOT:
			return !search->depth && conclude_at_return(search, path, 0);
		case FLOW_RETURN:
			return conclude_at_return(search, path, decoded.released_bytes);
		case FLOW_STOP:
			return false;
		}
	}
	return false;
}

/* The path with the fewest calls, since any call may be one that never returns. */
static struct path take_path(struct search *search)
{
	struct path *best = vector_last(&search->waiting), path;

	vector_for_each(struct path, other, &search->waiting) {
		if (other->calls < best->calls)
			best = other;
	}
	path = *best;
	*best = search->waiting.at[--search->waiting.len];
	return path;
}

static bool run_search(struct search *search, uint64_t offset, bool is_return)
{
	const struct register_map *map = search->map;
	struct path path = { offset };
	struct decoded call = { FLOW_STOP };
	bool found = false;

	for (uint8_t i = 0; i < map->count; i++)
		path.registers[i].base = i;
	if (is_return) {
		call = machine_code_call_before(map->arch, search->code, offset);
		pass_call(map, &path);
	}
	if (!is_return || call_returns(search, &call, offset))
		postpone(search, &path, offset);
	while (!found && search->waiting.len) {
		path = take_path(search);
		found = follow(search, &path);
	}
	vector_release(&search->waiting);
	hashmap_release(&search->seen);
	return found;
}
/* NOLINTEND(misc-no-recursion) */

/*
 * After a call that never returns comes some other function. A path through that one ends with the
 * stack pointer as it was at the call, which is otherwise rare.
 */
static bool may_have_left_function(const struct search *search)
{
	const struct path *path = &search->found;

	return path->calls && is_same(path->sp_at_call, path->registers[search->map->sp]);
}

static struct cfi_rule rule_for(struct value value, struct value cfa, uint8_t target)
{
	bool is_in_frame = value.in_memory && value.base == cfa.base;

	return (struct cfi_rule){ .from = is_in_frame ? CFI_FROM_CFA : CFI_FROM_REGISTER,
				  .in_memory = value.in_memory,
				  .source = value.base,
				  .target = target,
				  .offset = (int64_t)value.offset -
					    (is_in_frame ? cfa.offset : 0) };
}

bool cfi_infer(const struct register_map *map, struct cursor code, uint64_t offset, bool is_return,
	       struct cfi_row *row, struct cfi_rule saved[static CFI_INFERRED_RULES_MAX])
{
	unsigned instructions_left = MOST_INSTRUCTIONS;
	struct search search = { map, code, .instructions_left = &instructions_left };

	if (!run_search(&search, offset, is_return))
		return false;
	if (may_have_left_function(&search)) {
		search.checks_calls = true;
		if (!run_search(&search, offset, is_return))
			return false;
	}
	*row = (struct cfi_row){ .kind = CFI_INFERRED,
				 .cfa = rule_for(search.cfa, search.cfa, map->sp),
				 .return_address = rule_for(search.return_address, search.cfa,
							    map->pc),
				 .saved = saved };
	for (uint8_t i = 0; i < map->count; i++) {
		struct value value = search.found.registers[i];

		if (is_preserved(map, i) && !is_same(value, (struct value){ i }))
			saved[row->saved_count++] = rule_for(value, search.cfa, i);
	}
	return true;
}
