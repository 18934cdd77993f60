// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/script/script.h"

#include "cmd/filters.h"
#include "cmd/recording.h"
#include "cmd/screen.h"
#include "cmd/script/header.h"

static struct script_options options;
static bool with_header, only_header;

static bool parse_fields(void *target, const char *argument, struct error *err)
{
	return fields_parse(target, argument, err);
}

#define NO_TRACES "; it decodes no hardware traces"
#define NO_GUESTS "; it names no code of guests"
#define SHOW_OPTION(name, what, family)                                           \
	{                                                                         \
		0, "show-" name "-events", NULL, "also print " what, option_flag, \
			&options.shows_records[family]                            \
	}

// clang-format off
static const struct option_spec own_options[] = {
	{ 'F', "fields", "LIST", "the fields to print, or +FIELD and -FIELD changes", parse_fields, &options.fields },
	{ 0, "json", NULL, "print a JSON object on a line for each sample", option_flag, &options.json },
	{ 'G', "hide-call-graph", NULL, "print only the sampled address", option_flag, &options.hide_callchain },
	{ 0, "max-stack", "N", "print at most N frames of each stack", option_count, &options.max_stack },
	{ 0, "ns", NULL, "print times to the nanosecond", option_flag, &options.nanoseconds },
	{ 0, "reltime", NULL, "count times from the first line", option_flag, &options.times_from_first },
	{ 0, "deltatime", NULL, "count times from the line before", option_flag, &options.times_from_previous },
	{ 0, "header", NULL, "first print what the recording says of itself", option_flag, &with_header },
	{ 0, "header-only", NULL, "print nothing else", option_flag, &only_header },
	{ 0, "full-source-path", NULL, "print whole paths in srcline", option_flag, &options.full_source_path },
	FORCE_OPTION,
	{ 0 },
};

static const struct option_spec record_options[] = {
	SHOW_OPTION("task", "forks, exits and new names", FAMILY_TASK),
	SHOW_OPTION("mmap", "mappings", FAMILY_MMAP),
	SHOW_OPTION("switch", "context switches", FAMILY_SWITCH),
	SHOW_OPTION("lost", "where samples were lost", FAMILY_LOST),
	SHOW_OPTION("namespace", "namespaces", FAMILY_NAMESPACE),
	SHOW_OPTION("cgroup", "cgroups", FAMILY_CGROUP),
	SHOW_OPTION("bpf", "BPF programs and their symbols", FAMILY_BPF),
	SHOW_OPTION("text-poke", "changes to the kernel's code", FAMILY_TEXT_POKE),
	SHOW_OPTION("round", "the ends of perf record's rounds", FAMILY_ROUND),
	{ 0 },
};

static const struct option_spec perfs_options[] = {
	{ 0, "demangle-kernel", NULL, NULL, option_ignored, NULL },
	{ 0, "merge-callchains", NULL, NULL, option_ignored, NULL },
	PERFS_OPTION('D', "dump-raw-trace", "; try pjit dump"),
	PERFS_OPTION(0, "dump-unsorted-raw-trace", "; try pjit dump"),
	PERFS_OPTION('I', "show-info", "; pjit dump shows every section"),
	PERFS_OPTION(0, "debug-mode", "; try pjit check"),
	PERFS_OPTION('s', "script", "; try --json"),
	PERFS_OPTION('g', "gen-script", "; try --json"),
	PERFS_OPTION('l', "list", ""),
	PERFS_OPTION(0, "list-dlfilters", ""),
	PERFS_OPTION('a', "all-cpus", "; it reads recordings, and makes none"),
	PERFS_OPTION('L', "Latency", ""),
	PERFS_OPTION(0, "per-event-dump", "; try --event"),
	PERFS_OPTION(0, "stop-bt", "; try --hide or --max-stack"),
	PERFS_OPTION(0, "switch-on", "; try --time"),
	PERFS_OPTION(0, "switch-off", "; try --time"),
	PERFS_OPTION(0, "show-on-off-events", ""),
	PERFS_OPTION(0, "show-kernel-path", ""),
	PERFS_OPTION(0, "addr-range", ""),
	PERFS_OPTION(0, "addr2line", "; it reads lines itself"),
	PERFS_OPTION(0, "unwind-style", "; it has one unwinder"),
	PERFS_OPTION(0, "stitch-lbr", ""),
	PERFS_OPTION(0, "max-blocks", ""),
	PERFS_OPTION(0, "itrace", NO_TRACES),
	PERFS_OPTION(0, "insn-trace", NO_TRACES),
	PERFS_OPTION(0, "call-trace", NO_TRACES),
	PERFS_OPTION(0, "call-ret-trace", NO_TRACES),
	PERFS_OPTION(0, "graph-function", NO_TRACES),
	PERFS_OPTION(0, "xed", NO_TRACES),
	PERFS_OPTION(0, "guest-code", NO_GUESTS),
	PERFS_OPTION(0, "guestkallsyms", NO_GUESTS),
	PERFS_OPTION(0, "guestmodules", NO_GUESTS),
	PERFS_OPTION(0, "guestmount", NO_GUESTS),
	PERFS_OPTION(0, "guestvmlinux", NO_GUESTS),
	{ 0 },
};
// clang-format on

static bool print_samples(struct session *session, struct error *err)
{
	SCOPED(output) out = { 0 };

	if (!open_results(&out, "-", err))
		return false;
	if (!options.json)
		screen_attach(&out, screen_given_width(),
			      !filters_have_plugin() && !choices.plugins.count);
	if (with_header || only_header)
		script_put_header(session_file(session), &out.buffer);
	/* Before a plugin can print. */
	output_flush(&out);
	options.criteria = &choices.criteria;
	options.weigher = filter_weigher();
	return (only_header ||
		(filters_choose_own(session, err) &&
		 script_print(session, filter_tools(), filter_stages(), &options, &out, err))) &&
	       output_commit(&out, err);
}

static enum exit_status run(void)
{
	struct error err;

	if (choices.merge_threads)
		return usage_error("script counts nothing, so --merge-threads has no use here");
	if (options.json && options.fields.are_given)
		return usage_error("--json has fixed fields; leave out -F");
	if (options.json && (with_header || only_header))
		return usage_error(
			"--json has a line for each sample; for a header, use pjit report --header-only --json");
	if (options.json && (script_shows_records(&options) || options.times_from_first ||
			     options.times_from_previous))
		return usage_error(
			"--json has only samples, with their own times; pjit dump has all records");
	if (options.times_from_first && options.times_from_previous)
		return usage_error("give only one of --reltime and --deltatime");
	session_options.prefetch = script_prefetch(&options, session_options.names.no_inline);
	if (!filters_prepare(options.json, &err))
		return usage_error("%s", err.text);
	options.shares_stdout = filters_have_plugin() && !options.json;

	struct session *session = open_recording(&err);
	bool ok = session && print_samples(session, &err);

	close_recording(session);
	filters_free();
	return conclude(ok, &err);
}

const struct command command_script = {
	.name = "script",
	.usage = "[-i IN] [-F FIELDS | --json] [OPTION]...",
	.summary = "print every sample with its stack",
	.description =
		"Prints the samples in time order, laid out as by perf script, or as JSON.\n"
		"Fields: comm pid tid cpu time period event trace ip sym symoff dso dsoff srcline misc\n"
		"state addr data_src weight ins_lat retire_lat phys_addr data_page_size code_page_size\n"
		"brstack brstacksym brstackoff insn insnlen.",
	.option_groups =
		OPTION_GROUPS(own_options, record_options, input_options, name_options,
			      filter_options, stack_options, search_options, plugin_options,
			      screen_options, message_options, perfs_options),
	.run = run,
};
