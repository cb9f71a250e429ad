#!/bin/sh
# demo.sh BUILD: what `make demo` runs. The recording goes into the folder BUILD.
set -eu

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

show ./pmt stat "$1/demo"
# Without the kernel's long tail of rows, the report fits on a screen.
show ./pmt record -F 10000 -e cache-misses:u -o "$1/demo.data" "$1/demo"
PMT_PAGER='' show ./pmt report --stdio -i "$1/demo.data"

for pmu in /sys/bus/event_source/devices/cpu /sys/bus/event_source/devices/*/cpus; do
	[ ! -e "$pmu" ] || exit 0
done
if ! command -v valgrind >/dev/null; then
	printf "\nThis machine has no PMU. 'make deps' installs valgrind, which can simulate one.\n"
	exit 0
fi
printf '\nThis machine has no PMU, so that was a profile of time. A simulation finds the misses:\n'
show ./pmt stat --simulate -e instructions,L1-dcache-loads,L1-dcache-load-misses "$1/demo" 1
show ./pmt record --simulate -e L1-dcache-load-misses -o "$1/simulated.data" "$1/demo" 1
PMT_PAGER='' show ./pmt report --stdio --percent-limit 1 -i "$1/simulated.data"
