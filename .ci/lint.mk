# make lint runs the linters, the quickest first. A C file is checked again only when it, a header
# that it includes or the settings have changed.

C_FILES = $(shell find *.c util arch tests Documentation -name '*.[ch]' | sort)
SCRIPTS = $(shell grep -rlE '^\#! */(usr/)?bin/(env )?(ba)?sh' .ci tests util Documentation | sort)
TIDY_STAMPS = $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

.PHONY: lint-format lint-tidy lint-scripts lint-compiler lint-cppcheck lint-layers lint-page

lint: lint-format lint-layers lint-scripts lint-page lint-cppcheck lint-compiler lint-tidy

format:
	clang-format -i $(C_FILES)

lint-format:
	clang-format --dry-run -Werror $(C_FILES)

lint-layers:
	.ci/check-layers

lint-scripts:
	shellcheck $(SCRIPTS) util/cmd/complete/pmt.bash
	flake8 --max-line-length 100 tests
	mypy --strict --cache-dir $(BUILD)/mypy tests/bench

# Only Debian's own build of Node.js looks for modules where Debian puts them.
lint-page:
	NODE_PATH=/usr/share/nodejs eslint --format unix util/cmd/export
	tsc --allowJs --checkJs --noEmit --strict --target es2021 --lib es2021,dom \
		--typeRoots util/cmd/export util/cmd/export/*.js

lint-cppcheck:
	mkdir -p $(BUILD)/cppcheck
	cppcheck --quiet --error-exitcode=1 --enable=warning,performance,portability --std=c11 \
		-j $$(nproc) --cppcheck-build-dir=$(BUILD)/cppcheck --inline-suppr \
		-I. -Iutil -D_GNU_SOURCE -DPMT_VERSION='"0"' $(SOURCES)

# In a folder of its own, because objects that were built with warnings count as up to date.
lint-compiler:
	$(MAKE) --no-print-directory CC=gcc WERROR=1 BUILD=$(BUILD)/gcc $(BUILD)/gcc/pmt

lint-tidy: $(TIDY_STAMPS)

# clang-tidy also gives clang's own warnings, so there is no build with clang.
$(BUILD)/tidy/%.ok: %.c .clang-tidy .ci/lint.mk Makefile
	mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	clang-tidy --quiet $< -- $(ALL_CPPFLAGS) -std=c17 $(if $(filter $<,$(SOURCES)),$(WARNINGS)) \
		>$@ 2>&1 || { cat $@; exit 1; }

-include $(wildcard $(TIDY_STAMPS:.ok=.d))
