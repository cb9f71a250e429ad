# make coverage runs the tests on an instrumented build and prints the lines covered in each folder.
# It takes UNITS and TESTS as make test does. KEEP=1 adds to the counts of the last run.

.PHONY: coverage coverage-run

coverage:
	$(MAKE) --no-print-directory coverage-run BUILD=$(BUILD)/coverage COVERAGE=1 \
		CFLAGS='-Og -g --coverage -fprofile-update=atomic'

ifdef COVERAGE
$(BUILD)/pmt: $(BUILD)/tests/coverage/exit.o

coverage-run: test-programs $(UNIT_PROGRAMS)
	tests/coverage/run $(BUILD) $(if $(KEEP),keep,reset) \
		$(MAKE) --no-print-directory test
endif
