# make test runs everything. A part: make test-unit UNITS=map, make test-cli TESTS='-k stat'.

UNITS ?= $(patsubst tests/unit/%.c,%,$(sort $(wildcard tests/unit/*.c)))
UNIT_PROGRAMS = $(UNITS:%=$(BUILD)/tests/unit/%)
WORKLOADS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/workloads/*.c))
TEST_PMU_SOURCES = $(wildcard tests/pmu/*.c)
TEST_PMU = $(if $(TEST_PMU_SOURCES),$(BUILD)/tests/test-pmu.so)
# More workers than CPUs, since many tests wait. Tests that are named by file run in one process.
TEST_JOBS ?= $(shell n=$$(nproc); echo $$((n < 4 ? 2 * n : 8)))
CLI_TESTS = $(if $(filter tests/%,$(TESTS)),,-n $(TEST_JOBS) --dist loadfile tests/cli) $(TESTS)
PYTEST ?= $(firstword $(shell command -v pytest-3 pytest) pytest)
# A sanitized PIE has 200,000 relocations, which are a sixth of the cost of a short run.
ALL_LDFLAGS += $(if $(SANITIZER_RUNTIME),-no-pie)

.PHONY: test test-unit test-cli test-guests test-programs

test:
	$(MAKE) --no-print-directory test-unit
	$(MAKE) --no-print-directory test-cli

test-programs: $(BUILD)/pmt $(WORKLOADS) $(TEST_PMU)

test-unit: $(UNIT_PROGRAMS:%=%.run)

# The programs run side by side, so each prints its output in one piece.
%.run: %
	$< >$<.log 2>&1; status=$$?; cat $<.log; exit $$status

test-cli: test-programs
	PMT_BUILD=$(abspath $(BUILD)) $(PYTEST) -c tests/pytest.ini $(CLI_TESTS)

# Cross-builds pmt and boots it under QEMU. Downloads are kept in ~/.cache/pmt-guests.
test-guests: $(BUILD)/pmt
	PMT_BUILD=$(abspath $(BUILD)) $(PYTEST) -c tests/pytest.ini \
		$(or $(TESTS),-n $$(nproc) --maxprocesses 4 --dist loadfile tests/guests)

$(UNIT_PROGRAMS): %: %.o $(BUILD)/libpmt.a
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

# Workloads have known answers, so neither CFLAGS nor a sanitizer may change them.
$(BUILD)/tests/workloads/%: tests/workloads/%.c $(wildcard tests/workloads/*.h)
	$(call say,CC)
	mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -O2 -g -pthread -Wall -Wextra -o $@ $<

$(BUILD)/tests/test-pmu.so: $(TEST_PMU_SOURCES) $(wildcard tests/pmu/*.h)
	$(call say,CC)
	mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -O2 -g -pthread -Wall -Wextra -shared -fPIC -o $@ $(TEST_PMU_SOURCES)

-include $(UNIT_PROGRAMS:%=%.d)
