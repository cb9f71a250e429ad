# make          build ./pmt             make deps     install what building and testing need
# make test     run the tests           make demo     profile a small bundled program
# make lint     run the linters         make install  install under PREFIX; also uninstall
# make bench    measure its speed       make coverage count the lines that tests reach
# make dist     make a source tarball   make deb      make a Debian package

VERSION = 0.1.0

# SANITIZE=address,undefined builds and tests in a folder of its own. -O2 doubles that build's time.
CFLAGS ?= $(if $(SANITIZE),-O1 -g1,-O2 -g)
comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))

# Objects are compiled through ccache if it is installed. CCACHE= turns that off.
CCACHE := $(shell command -v ccache)

WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	   -Wundef -Wwrite-strings -Wno-missing-field-initializers -Wno-format-zero-length \
	   $(if $(WERROR),-Werror)
SANITIZERS = $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
# A preloaded test PMU comes before a shared sanitizer runtime, which gcc's does not allow.
SANITIZER_RUNTIME = $(if $(SANITIZE),$(if $(findstring clang,$(CC)),,-static-libasan -static-libubsan))

# Hardening comes before the user's flags, which can turn any of it off.
supported = $(shell $(CC) -Werror $(1) -fsyntax-only -x c /dev/null 2>/dev/null && echo $(1))
PREDEFINED := $(shell $(CC) $(CPPFLAGS) $(CFLAGS) -dM -E -x c /dev/null 2>/dev/null)
# Fortifying needs optimization, hides calls from the sanitizers, and may be on already.
FORTIFY = $(if $(filter __OPTIMIZE__,$(PREDEFINED)),$(if $(filter _FORTIFY_SOURCE -fsanitize=%,\
	  $(PREDEFINED) $(SANITIZERS) $(CFLAGS)),,-D_FORTIFY_SOURCE=2))
HARDENING := -fPIE -fstack-protector-strong $(call supported,-fstack-clash-protection) \
	     $(or $(call supported,-fcf-protection),$(call supported,-mbranch-protection=standard))

# The rule for libraries-found reports what is missing.
PKG_CONFIG ?= pkg-config
PACKAGES = ncursesw libtraceevent jansson
PACKAGE_CPPFLAGS := $(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null)
PACKAGE_LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES) 2>/dev/null)

ALL_CPPFLAGS = -I. -Iutil -D_GNU_SOURCE -DPMT_VERSION='"$(VERSION)"' $(PACKAGE_CPPFLAGS) $(FORTIFY) \
	       $(CPPFLAGS)
ALL_CFLAGS = -std=c17 -pthread $(WARNINGS) $(HARDENING) $(SANITIZERS) $(CFLAGS)
ALL_LDFLAGS = -pie -Wl,--as-needed,-z,relro,-z,now,-z,noexecstack $(SANITIZER_RUNTIME) $(LDFLAGS)
LDLIBS = -ldw -lelf -liberty -lcap -ldeflate -lzstd -llzma -lz $(PACKAGE_LIBS) -lm -ldl

COMMAND_SOURCES = perf.c $(sort $(wildcard builtin-*.c))
LIBRARY_SOURCES = $(sort $(shell find util -name '*.c') $(wildcard arch/*.c))
TABLE_SOURCES = $(sort $(wildcard arch/*/*.c))
SOURCES = $(COMMAND_SOURCES) $(LIBRARY_SOURCES) $(TABLE_SOURCES)
MANUALS = $(patsubst Documentation/%.scd,$(BUILD)/man/%,$(wildcard Documentation/*.scd))

# The goals of one command line run in their order, each with every core.
ifneq ($(word 2,$(MAKECMDGOALS)),)
.NOTPARALLEL:
.PHONY: $(MAKECMDGOALS)
$(MAKECMDGOALS):
	@MAKELEVEL=0 $(MAKE) --no-print-directory $@
else
ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif
ifndef V
.SILENT:
say = @printf '  %-6s %s\n' $(1) $@
endif

.DELETE_ON_ERROR:
.PHONY: all deps demo man lint format clean FORCE

# With the man pages, so that 'sudo make install' leaves no file of root's in the build.
all: pmt $(if $(shell command -v scdoc),man)

pmt: $(BUILD)/pmt
	rm -f $@ && cp $< $@

$(BUILD)/pmt: $(COMMAND_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/libpmt.a
	$(call say,LINK)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/libpmt.a: $(LIBRARY_SOURCES:%.c=$(BUILD)/%.o)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/%.o: %.c $(BUILD)/flags | $(BUILD)/libraries-found
	$(call say,CC)
	mkdir -p $(@D)
	$(CCACHE) $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/util/cmd/export/html.o: $(wildcard $(addprefix util/cmd/export/*.,html css js))

# The built-in CPU tables are compiled by a program that runs here, even in a cross build.
HOSTCC ?= $(if $(findstring -linux-,$(CC)),cc,$(CC))
COMPILER_SOURCES = $(TABLE_SOURCES) $(addprefix arch/,cpuid.c metric.c schema.c table.c) \
		   $(addprefix util/base/,error.c hashmap.c hugealloc.c memory.c str.c strbuf.c utf8.c vector.c)

$(BUILD)/built-in.tables: $(COMPILER_SOURCES) $(wildcard arch/*.h arch/*/*.h util/base/*.h)
	$(call say,GEN)
	mkdir -p $(@D)
	$(HOSTCC) -I. -Iutil -D_GNU_SOURCE -std=c17 $(WARNINGS) -o $@.compile $(COMPILER_SOURCES) -lm
	$@.compile >$@

$(BUILD)/util/pmu/host/tables.o: $(BUILD)/built-in.tables
$(BUILD)/util/pmu/host/tables.o: private ALL_CFLAGS += -Wa,-I$(BUILD)

# Rewritten only when the compiler or its flags change, and then everything is built again.
$(BUILD)/flags: export FLAGS = $(filter-out -Werror,$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS))
$(BUILD)/flags: FORCE
	mkdir -p $(@D)
	printf '%s\n' "$$FLAGS" | cmp -s - $@ || printf '%s\n' "$$FLAGS" >$@

$(BUILD)/libraries-found: .ci/deps
	.ci/deps check $(CC) $(CPPFLAGS) $(CFLAGS)
	$(PKG_CONFIG) --print-errors --exists $(PACKAGES) || \
		{ echo "'make deps' installs pkg-config and the libraries." >&2; exit 1; }
	mkdir -p $(@D) && touch $@

deps:
	.ci/deps install

$(BUILD)/demo: Documentation/demo.c
	mkdir -p $(@D)
	$(CC) -O2 -g -o $@ $<

demo: all $(BUILD)/demo
	Documentation/demo.sh $(BUILD)

man: $(MANUALS)

# HY turns hyphenation off, which would split the names of options and events.
$(BUILD)/man/%: Documentation/%.scd
	$(call say,MAN)
	command -v scdoc >/dev/null || { echo "The man pages need scdoc: 'make deps'." >&2; exit 1; }
	mkdir -p $(@D)
	{ echo '.nr HY 0'; scdoc <$<; } >$@

clean:
	rm -rf build pmt

include .ci/lint.mk .ci/package.mk $(sort $(wildcard tests/*.mk))
-include $(SOURCES:%.c=$(BUILD)/%.d)
endif
