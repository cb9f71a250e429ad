/* Turns a linker's name into the one that the source uses. */
#include "code/elf/demangle.h"

/* Keeps out libiberty.h, which declares an xmalloc() of its own. */
#define LIBIBERTY_H
#include <libiberty/demangle.h>
#include <libiberty/safe-ctype.h>
#include <setjmp.h>

#include "base/str.h"
#include "base/strbuf.h"

/*
 * libiberty refuses C++ names of over 1,024 bytes, which templates often exceed, because its use
 * of the stack grows with the length. This length takes about a megabyte.
 */
#define MAX_MANGLED_BYTES 8192
/* Back references let a short name stand for one of exponential length. */
#define MAX_DEMANGLED_BYTES 65536

/*
 * The Rust demangler classifies digits and letters through this table. Defining it here keeps out
 * libiberty's safe-ctype.o, which is under the LGPL and lacks the demanglers' linking exception.
 */
/* NOLINTNEXTLINE(*reserved-identifier,cert-dcl*) */
const unsigned short _sch_istable[256] = {
	['0' ... '9'] = _sch_isdigit | _sch_isxdigit,
	['A' ... 'F'] = _sch_isupper | _sch_isxdigit,
	['G' ... 'Z'] = _sch_isupper,
	['a' ... 'f'] = _sch_islower | _sch_isxdigit,
	['g' ... 'z'] = _sch_islower,
};

/* Rust comes first, because its legacy names are also valid C++. */
static const struct language {
	const char *prefix;
	int (*decode)(const char *name, int options, demangle_callbackref emit, void *context);
	int options;
} languages[] = {
	{ "_R", rust_demangle_callback, DMGL_NO_OPTS },
	{ "_ZN", rust_demangle_callback, DMGL_NO_OPTS },
	{ "_Z", cplus_demangle_v3_callback,
	  DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT },
};

struct output {
	struct strbuf *text;
	jmp_buf too_long; /* the only way to stop a demangler */
};

static void emit(const char *piece, size_t length, void *context)
{
	struct output *output = context;

	if (output->text->len + length > MAX_DEMANGLED_BYTES)
		longjmp(output->too_long, 1);
	strbuf_add(output->text, piece, length);
}

static bool decode(const struct language *language, const char *name, struct strbuf *text)
{
	struct output output = { .text = text };

	if (setjmp(output.too_long))
		return false;
	return language->decode(name, language->options, emit, &output) && text->len;
}

const char *demangle(const char *name, struct arena *arena)
{
	size_t length = strcspn(name, "@");

	if (length && name[length])
		name = arena_strndup(arena, name, length);
	if (length > MAX_MANGLED_BYTES)
		return name;
	for (size_t i = 0; i < ARRAY_SIZE(languages); i++) {
		SCOPED(strbuf) text = { 0 };

		if (str_after(name, languages[i].prefix) && decode(&languages[i], name, &text))
			return arena_strdup(arena, text.at);
	}
	return name;
}

bool is_mangled(const char *name)
{
	return str_after(name, "_Z") || str_after(name, "_R");
}
