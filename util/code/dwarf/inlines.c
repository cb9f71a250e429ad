/* Lists the functions of a compilation unit, and the copies inlined in each. */
#include "code/dwarf/inlines.h"

#include <dwarf.h>

/* Far beyond what compilers write. It bounds the recursion on a damaged file. */
#define MAX_NESTING 1024

struct real_function {
	Dwarf_Die die;
	bool has_copies;
	struct intervals ranges; /* of the copies in it */
};

void intervals_add_die(struct intervals *ranges, Dwarf_Die *die, uint64_t code_start, size_t value)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (start >= code_start)
			intervals_add(ranges, start, end, (uint32_t)value);
	}
}

static bool is_block(int tag)
{
	return tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
	       tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

/* A method can be defined in its class, and that in a function. */
static bool may_hold_functions(Dwarf_Die *die, int tag)
{
	switch (tag) {
	case DW_TAG_subprogram:
		return !dwarf_hasattr(die, DW_AT_declaration);
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return true;
	default:
		return is_block(tag);
	}
}

static void add_function(struct inlines *inlines, struct intervals *ranges, Dwarf_Die *die)
{
	size_t known = ranges->len;

	if (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges))
		intervals_add_die(ranges, die, inlines->code_start, inlines->functions.len);
	if (ranges->len > known)
		vector_push(&inlines->functions, (struct real_function){ *die });
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it */
static void add_functions(struct inlines *inlines, Dwarf_Die *parent, bool inner, unsigned depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram && inner == (depth > 0))
			add_function(inlines,
				     inner ? &inlines->inner.ranges : &inlines->outer.ranges, &die);
		if (inner && may_hold_functions(&die, tag))
			add_functions(inlines, &die, inner, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static const struct intervals *function_ranges(struct inlines *inlines, bool inner)
{
	struct function_ranges *functions = inner ? &inlines->inner : &inlines->outer;

	if (!functions->are_listed) {
		add_functions(inlines, &inlines->root, inner, 0);
		intervals_finish(&functions->ranges);
		functions->are_listed = true;
	}
	return &functions->ranges;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it */
static void add_copies(struct inlines *inlines, struct intervals *ranges, Dwarf_Die *parent,
		       uint32_t caller, unsigned depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		uint32_t scope = caller;

		if (tag == DW_TAG_inlined_subroutine) {
			scope = (uint32_t)inlines->copies.len;
			vector_push(&inlines->copies, (struct inlined_copy){ die, caller });
			intervals_add_die(ranges, &die, inlines->code_start, scope);
		}
		if (is_block(tag))
			add_copies(inlines, ranges, &die, scope, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

uint32_t inlines_find(struct inlines *inlines, uint64_t elf_vaddr)
{
	/* Most of a C++ unit declares types, and gcc defines nearly every function outside them. */
	uint32_t id = intervals_find(function_ranges(inlines, false), elf_vaddr);

	if (id == HASHMAP_ABSENT)
		id = intervals_find(function_ranges(inlines, true), elf_vaddr);
	if (id == HASHMAP_ABSENT)
		return HASHMAP_ABSENT;

	struct real_function *function = &inlines->functions.at[id];

	if (!function->has_copies) {
		add_copies(inlines, &function->ranges, &function->die, HASHMAP_ABSENT, 0);
		intervals_finish(&function->ranges);
		function->has_copies = true;
	}
	return intervals_find(&function->ranges, elf_vaddr);
}

void inlines_list_functions(struct inlines *inlines, uint64_t elf_vaddr, struct dies *dies)
{
	SCOPED(ids) found = { 0 };

	for (int inner = 0; inner <= 1; inner++) {
		intervals_list(function_ranges(inlines, inner), elf_vaddr, &found);
		vector_for_each(const uint32_t, id, &found)
			vector_push(dies, inlines->functions.at[*id].die);
	}
}

void inlines_release(struct inlines *inlines)
{
	vector_for_each(struct real_function, function, &inlines->functions)
		vector_release(&function->ranges);
	vector_release(&inlines->functions);
	vector_release(&inlines->copies);
	vector_release(&inlines->outer.ranges);
	vector_release(&inlines->inner.ranges);
}
