// SPDX-License-Identifier: GPL-2.0-only
#include "util/script/script.h"

#include "cmd/filters.h"
#include "cmd/recording.h"

static struct script_options options;

static bool parse_fields(void *target, const char *argument, struct error *err)
{
	return script_parse_fields(target, argument, err);
}

// clang-format off
static const struct option_spec own_options[] = {
	{ 'F', "fields", "LIST", "the fields to print, or +FIELD and -FIELD changes", parse_fields, &options },
	{ 0, "json", NULL, "print a JSON object on a line for each sample", option_flag, &options.json },
	{ 'G', "hide-call-graph", NULL, "print only the sampled address", option_flag, &options.hide_callchain },
	{ 0, "max-stack", "N", "print at most N frames of each stack", option_count, &options.max_stack },
	{ 0, "ns", NULL, "print times to the nanosecond", option_flag, &options.nanoseconds },
	{ 0, "full-source-path", NULL, "print whole paths in srcline", option_flag, &options.full_source_path },
	FORCE_OPTION,
	{ 0 },
};
// clang-format on

static bool print_samples(struct session *session, struct error *err)
{
	SCOPED(output) out = { 0 };

	return open_results(&out, "-", err) &&
	       script_print(session, filter_tools(), filter_stages(), &options, &out, err) &&
	       output_commit(&out, err);
}

static enum exit_status run(void)
{
	struct error err;

	if (choices.merge_threads)
		return usage_error("script counts nothing, so --merge-threads has no use here");
	if (options.json && (options.added || options.removed))
		return usage_error("--json has fixed fields; leave out -F");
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
		"Fields: comm pid tid cpu time period event trace ip sym symoff dso srcline.",
	.option_groups =
		OPTION_GROUPS(own_options, input_options, name_options, filter_options,
			      stack_options, search_options, plugin_options, message_options),
	.run = run,
};
