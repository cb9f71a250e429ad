/* Prints what pmt record says before and after a run. */
#include "cmd/record/messages.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/cli/output.h"
#include "base/file.h"
#include "base/str.h"
#include "cmd/common/output_path.h"
#include "profile/metrics.h"

static size_t count_cpus(const struct counter *counter)
{
	SCOPED(cpuset) cpus = { 0 };

	vector_for_each(const struct counter_fd, counter_fd, &counter->fds)
		cpuset_add(&cpus, counter_fd->cpu);
	return cpus.len;
}

static void print_events(const struct text_output *out, const struct sampler *sampler)
{
	SCOPED(strbuf) size = { 0 };

	for (size_t i = 0; i < sampler_sampled_count(sampler); i++) {
		const struct counter *counter = &sampler->counters.at[i];
		const struct perf_event_attr *attr = &counter->attr;
		size_t cpus = count_cpus(counter);
		OWNED_MEMORY char *rate = attr_is_member(attr) ?
						  xstrdup("read by its leader") :
						  xasprintf("%s %" PRIu64,
							    attr->freq ? "frequency" : "period",
							    (uint64_t)attr->sample_period);

		text_printf(out, STYLE_DIM,
			    "%s: type %u, config 0x%" PRIx64 ", %s%s%s, on %zu CPU%s\n",
			    counter->event->name, attr->type, (uint64_t)attr->config, rate,
			    attr->exclude_user ? "" : ", user",
			    attr->exclude_kernel ? "" : ", kernel", cpus, plural(cpus));
	}
	strbuf_add_size(&size, rings_status(sampler->rings)->bytes);
	text_printf(out, STYLE_DIM, "each CPU's ring holds %s\n", size.at);
}

static void print_how_to_stop(const struct text_output *out, const struct target *target)
{
	SCOPED(strbuf) name = { 0 };

	target_describe(target, &name);
	text_printf(out, STYLE_PLAIN, "recording %s; Ctrl-C stops\n", name.at);
}

/* Whether the command cannot be run. Its error then makes the opening notes pointless. */
static bool is_sure_to_fail(const struct target *target)
{
	const char *program = target_program(target);

	return target_kind(target) == TARGET_COMMAND &&
	       (!program || (access(program, X_OK) != 0 && !errno_is_transient(errno)));
}

void record_print_opening(const struct sampler *sampler, bool verbose)
{
	struct text_output out = terminal_output(stderr);

	if (is_sure_to_fail(sampler->target))
		return;
	if (verbose)
		print_events(&out, sampler);
	terminal_write_early_notes(&sampler->advice);
	terminal_write_early_notes(&sampler->caveats);
	if (!target_pid(sampler->target) && isatty(STDERR_FILENO))
		print_how_to_stop(&out, sampler->target);
}

void record_print_substitution(const struct sampler *sampler)
{
	SCOPED(notes) notes = { 0 };

	if (is_sure_to_fail(sampler->target))
		return;
	vector_for_each(const struct evsel, event, &sampler->evlist->events)
		if (event->requested)
			sampler_note_substitution(event, &notes);
	terminal_write_notes(&notes);
}

void record_print_file_notes(const struct data_writer *writer)
{
	struct text_output out = terminal_output(stderr);

	out.note_lines = 0;
	text_write_notes(&out, data_writer_notes(writer));
}

static void print_closing(const char *path, const struct data_writer *writer, const char *contents,
			  bool is_empty, const struct notes *notes, const struct strings *metrics)
{
	struct text_output out = terminal_output(stderr);
	SCOPED(strbuf) text = { 0 };
	struct stat status;

	if (data_writer_moved_path(writer))
		path = data_writer_moved_path(writer);
	strbuf_add_size(&text, data_writer_size(writer));
	text_printf(&out, STYLE_BOLD, "pmt record: %s in %s (%s)\n", contents,
		    str_equal(path, "-") ? "the stream" : path, text.at);
	terminal_write_notes(notes);
	if (is_empty || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return;
	strbuf_truncate(&text, 0);
	if (!str_equal(path, DEFAULT_RECORDING)) {
		strbuf_add_text(&text, " -i ");
		strbuf_add_shell_word(&text, path);
	}
	metric_lists_quote(metrics, &text);
	text_printf(&out, STYLE_PLAIN, "next: pmt report%s\n", text.at);
}

void record_print_sampled(const char *path, const struct recorder_request *run,
			  const struct pipeline *pipeline, const struct strings *metrics)
{
	SCOPED(notes) notes = { 0 };
	SCOPED(strbuf) contents = { 0 };
	uint64_t samples = 0;

	for (size_t i = 0; i < sampler_sampled_count(run->sampler); i++)
		if (!attr_is_member(&run->sampler->counters.at[i].attr))
			samples += pipeline_stats(pipeline)->at[i].samples;
	strbuf_add_grouped(&contents, samples);
	strbuf_printf(&contents, " sample%s", plural(samples));
	pipeline_add_notes(pipeline, NOTES_ALL, &notes);
	target_note_survivors(run->sampler->target, &notes);
	print_closing(path, run->writer, contents.at, !samples, &notes, metrics);
}

void record_print_unused_options(const struct sampling_options *options)
{
	SCOPED(notes) notes = { 0 };
	SCOPED(strings) unused = { 0 };
	SCOPED(strbuf) list = { 0 };

	if (options->stacks || options->call_graph)
		notes_add(&notes, NOTE_INFO, "unused option",
			  "a simulation has no call stacks, so %s has no effect",
			  options->call_graph ? "--call-graph" : "-g");
	if (options->frequency || options->period)
		vector_push(&unused, options->frequency ? "-F" : "-c");
	if (options->ring_size)
		vector_push(&unused, "-m");
	note_join_names(&unused, &list);
	if (unused.len)
		notes_add(&notes, NOTE_INFO, "unused option",
			  "a simulation counts every event, so %s %s no effect", list.at,
			  unused.len > 1 ? "have" : "has");
	terminal_write_early_notes(&notes);
}

void record_print_simulated(const char *path, const struct recording *recording,
			    const struct data_writer *writer, const struct replay *replay,
			    const struct strings *metrics)
{
	const struct evlist *evlist = &recording->evlist;
	enum sample_origin origin = evlist->events.at[0].origin;
	SCOPED(strbuf) contents = { 0 };
	bool is_empty = true;

	for (uint32_t i = 0; i < evlist->events.len; i++) {
		strbuf_add_item(&contents, ", ", "");
		strbuf_add_grouped(&contents, replay_total(replay, i));
		strbuf_printf(&contents, " %s", evlist->events.at[i].name);
		is_empty &= !replay_total(replay, i);
	}
	if (is_empty && origin == ORIGIN_SIMULATED_PART) {
		strbuf_truncate(&contents, 0);
		strbuf_add_text(&contents, "no counts");
	}
	strbuf_add_text(&contents, origin_suffix(origin));
	print_closing(path, writer, contents.at, is_empty, &recording->notes, metrics);
}
