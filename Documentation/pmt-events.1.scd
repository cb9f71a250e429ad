pmt-events(1)

# NAME

pmt-events - show the tables of this CPU's events, or get more

# SYNOPSIS

*pmt events* [_OPTIONS_]

*pmt events import* _PATH_...

*pmt events download* [_OPTIONS_]

# DESCRIPTION

Shows the tables of events and metrics that apply to this CPU. *PERF_CPUID* chooses another, such as
*GenuineIntel-6-8F*.

*import* compiles a table for every CPU in each _PATH_: a folder, a tar or zip archive, or one file
of such a folder. It takes:

- Intel's perfmon, with its _mapfile.csv_
- Arm's PMU and telemetry files
- the files for AMD in PerfSpect and APerf
- Linux's _tools/perf/pmu-events_

A table replaces the one of the same source and model. If any file is damaged, pmt names the place
and the cause, and imports nothing. A formula that pmt cannot evaluate never gives a number; *pmt
list metric* says why.

Files for no known CPU are named and left out. Xeon Max has the CPUID of Sapphire Rapids, so to use
its metrics, put _sapphirerapidshbm_metrics.json_ in place of the other file.

*download* fetches this CPU's files from GitHub with *curl*(1), at a pinned revision, and imports
them if they have the pinned checksum. It fetches nothing if their tables are there already.

# EXAMPLES

```
pmt events download
pmt events import perfmon
pmt events --all
```

# OPTIONS

See *pmt-options*(7) for NOTES.

*-a*, *--all*
	Show the tables of other CPUs too. *pmt list --model* takes their names.

*-j*, *--json*
	Print an array of objects with *name*, *kind*, *count*, *source*, *version*, *pmu*, *title*,
	*path* and *applies*.

For *download*:

*--revision* _COMMIT_
	Fetch this revision of the vendor's repository.

*--url* _URL_
	Fetch from this copy of the vendor's folder.

*--checksum* _SHA256_
	Expect this checksum. Files that differ from the pinned ones need it, and the error shows it.

*-f*, *--force*
	Fetch even if this CPU's tables are there.

# FILES

pmt looks for tables in this order, and then among its built-in ones. It passes over a file that is
damaged or of another format version, with a note.

_$XDG_DATA_HOME/pmt_, or _~/.local/share/pmt_
	Where imports go. Under *sudo*, the calling user's _~/.local/share/pmt_ is read too.

_PREFIX/share/pmt_
	For _PREFIX/bin/pmt_. A packager imports with *XDG_DATA_HOME* set to _PREFIX/share_.

With file capabilities, pmt takes only tables that root owns and nobody else may write.

# SEE ALSO

*pmt*(1), *pmt-list*(1), *pmt-stat*(1)
