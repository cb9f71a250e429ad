# make fuzz is a short pass with a fixed seed. A long run: make fuzz FUZZERS=stack FUZZ_SECONDS=600.
# tests/fuzz/run says what a fuzzer consists of.

FUZZERS ?= $(patsubst tests/fuzz/%.c,%,$(sort $(wildcard tests/fuzz/*.c)))
FUZZ_CC ?= clang
FUZZ_CFLAGS = -O1 -gline-tables-only -fno-omit-frame-pointer -fsanitize=fuzzer-no-link
FUZZ_PROGRAMS = $(FUZZERS:%=$(BUILD)/tests/fuzz/%)
FUZZ_RUNS = $(FUZZERS:%=fuzz-run-%)

.PHONY: fuzz fuzzers fuzz-programs $(FUZZ_RUNS)

fuzz: $(FUZZ_RUNS)

$(FUZZ_RUNS): fuzz-run-%: fuzzers test-programs
	tests/fuzz/run $(abspath $(BUILD)) $(or $(FUZZ_SECONDS),0) $*

fuzzers:
	echo | $(FUZZ_CC) -fsanitize=fuzzer,address -x c -o /dev/null - \
		-Wl,--unresolved-symbols=ignore-all || \
		{ echo "Fuzzing needs clang and libFuzzer (Debian: libclang-rt-dev)." >&2; exit 1; }
	$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) CFLAGS='$(FUZZ_CFLAGS)' \
		SANITIZE=address,undefined WERROR= FUZZERS='$(FUZZERS)' fuzz-programs

fuzz-programs: $(BUILD)/libpmt.a $(FUZZ_PROGRAMS)
	:

$(FUZZ_PROGRAMS): %: %.o $(BUILD)/libpmt.a
	$(call say,LINK)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(ALL_LDFLAGS) -o $@ $^ $(LDLIBS)

-include $(FUZZ_PROGRAMS:%=%.d)
