# make bench measures pmt beside its peers. A part: make bench BENCH='stat script --rounds 9'.

.PHONY: bench

bench: $(BUILD)/pmt $(BUILD)/tests/bench/measure
	python3 -B tests/bench/main.py --build $(BUILD) $(BENCH)

$(BUILD)/tests/bench/measure: tests/bench/measure.c
	$(call say,CC)
	mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -O2 -Wall -Wextra -o $@ $<
