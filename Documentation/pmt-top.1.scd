pmt-top(1)

# NAME

pmt-top - watch where the time goes, live

# SYNOPSIS

*pmt top* [_OPTIONS_] [--] [_COMMAND_ [_ARGUMENT_...]]

# DESCRIPTION

Samples as *pmt-record*(1) does, by default the whole system, and shows the hottest functions of the
last ten seconds. It writes no file, and frees older samples.

On a terminal, the table is the browser of *pmt-report*(1), where *p* pauses. _COMMAND_ then reads
/dev/null, and the last megabyte of its output is printed when the browser closes.

If pmt stops first, _COMMAND_ alone gets SIGTERM, and SIGKILL five seconds later. The exit status is
then 0.

# EXAMPLES

See what a server does for five seconds, by thread:

```
pmt top --stdio -d 5 -n 1 --sort tid -p 1200
```

# OPTIONS

See *pmt-options*(7) for EVENTS, TARGETS, SAMPLING and NOTES.

*-d*, *--delay* _SECONDS_
	The time between refreshes, from 0.1. The default is 1.

*--window* _SECONDS_
	How long a sample stays in view: 10 by default, and never less than the delay.

*-n*, *--iterations* _N_
	Stop after _N_ refreshes.

*-s*, *--sort* _KEYS_
	Group rows by these keys of *pmt-report*(1).

*--stdio*
	Print a table at each refresh and at the end, even on a terminal.

*-E*, *--entries* _N_
	The rows in a printed table. The default is 15.

# SEE ALSO

*pmt*(1), *pmt-record*(1)
