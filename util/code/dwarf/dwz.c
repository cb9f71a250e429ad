/* Opens the file of DWARF that dwz shares, and follows attributes into it. */
#include "code/dwarf/dwz.h"

#include <dwarf.h>

#include "code/dwarf/debug_sections.h"
#include "code/elf/debug_file.h"

/* Compilers chain two or three references. The limit ends a cycle in a damaged file. */
#define MAX_REFERENCES 16

bool dwz_file_open(struct dwz_file *supplement, const struct symbol_search *search,
		   const struct elf_file *debug, const char **name)
{
	struct alternate_link link;

	if (!debug_file_alternate_link(debug, &link))
		return true;
	*name = link.name;
	if (!supplement->file)
		supplement->file = debug_file_open_alternate(search, debug, &link);
	if (!supplement->file || debug_file_has_alternate(supplement->file))
		return false;
	supplement->dwarf = debug_sections_open(supplement->file);
	supplement->strings = elf_file_contents(supplement->file, ".debug_str");
	if (supplement->dwarf) {
		if (supplement->strings.failed)
			supplement->strings = elf_file_contents(supplement->file, ".zdebug_str");
		return true;
	}
	return !supplement->file->has_damaged_dwarf && !supplement->strings.failed &&
	       !elf_file_section(supplement->file, ".debug_info");
}

void dwz_file_release(struct dwz_file *supplement)
{
	dwarf_end(supplement->dwarf);
	elf_file_free(supplement->file);
}

/* libdw has no call that reads these forms as numbers, so they are read as constants. */
static uint64_t offset_in(Dwarf_Attribute attribute)
{
	uint8_t size = attribute.form == DW_FORM_ref_sup8 ? 8 : 4;
	Dwarf_Word offset;
	Dwarf_Die unit;

	if (attribute.form != DW_FORM_ref_sup4 && attribute.form != DW_FORM_ref_sup8)
		dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, &size, NULL, NULL);
	attribute.form = size == 8 ? DW_FORM_data8 : DW_FORM_data4;
	attribute.code = DW_AT_const_value;
	return dwarf_formudata(&attribute, &offset) == 0 ? offset : UINT64_MAX;
}

static const char *text_of(Dwarf_Attribute *attribute, const struct dwz_file *supplement)
{
	if (attribute->form != DW_FORM_strp_sup && attribute->form != DW_FORM_GNU_strp_alt)
		return dwarf_formstring(attribute);

	struct cursor strings = supplement->strings;

	cursor_bytes(&strings, offset_in(*attribute));

	const char *text = cursor_string(&strings);

	return strings.failed ? NULL : text;
}

static bool follow(Dwarf_Attribute *attribute, const struct dwz_file *supplement, Dwarf_Die *die)
{
	if (attribute->form == DW_FORM_ref_sup4 || attribute->form == DW_FORM_ref_sup8 ||
	    attribute->form == DW_FORM_GNU_ref_alt)
		return dwarf_offdie(supplement->dwarf, offset_in(*attribute), die) != NULL;
	return dwarf_formref_die(attribute, die) != NULL;
}

const char *die_text(Dwarf_Die *die, unsigned name, const struct dwz_file *supplement)
{
	Dwarf_Attribute attribute;
	Dwarf_Die at = *die;

	for (unsigned step = 0; step < MAX_REFERENCES; step++) {
		if (dwarf_attr(&at, name, &attribute))
			return text_of(&attribute, supplement);
		if ((!dwarf_attr(&at, DW_AT_abstract_origin, &attribute) &&
		     !dwarf_attr(&at, DW_AT_specification, &attribute)) ||
		    !follow(&attribute, supplement, &at))
			break;
	}
	return NULL;
}
