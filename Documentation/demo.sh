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
