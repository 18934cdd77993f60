// SPDX-License-Identifier: GPL-2.0-only
#include "util/report/report.h"

#include <unistd.h>

#include "cmd/filters.h"
#include "cmd/recording.h"
#include "util/query/sort_labels.h"
#include "util/session/collect.h"

#define UNSET (-1.0)

static struct report_options options = { .percent_limit = UNSET };
static const char *callers_of, *callees_of;
static bool with_children, show_all, has_sort;

static bool parse_sort(void *keys, const char *argument, struct error *err)
{
	has_sort = true;
	return sort_keys_parse(keys, argument, err);
}

// clang-format off
static const struct option_spec own_options[] = {
	{ 'g', "callchain", NULL, "show each row's heaviest call paths", option_flag, &options.callchain },
	{ 0, "children", NULL, "also count the samples of what a function calls", option_flag, &with_children },
	{ 0, "no-children", NULL, NULL, option_clear, &with_children },
	{ 0, "callers", "SYM", "list the functions that call SYM", option_text, &callers_of },
	{ 0, "callees", "SYM", "list the functions that SYM calls", option_text, &callees_of },
	{ 's', "sort", "KEYS", "comm, pid, tid, cpu, dso, sym, srcline, trace or a field",
	  parse_sort, &options.rows.keys },
	{ 0, "percent-limit", "P", "show every row with at least P percent", option_percent, &options.percent_limit },
	{ 0, "rows", "N", "show the N heaviest rows", option_count, &options.most_rows },
	{ 0, "paths", "N", "show N call paths for each row (default 3)", option_count, &options.paths.count },
	{ 0, "max-stack", "N", "show N frames of each path (default 16)", option_count, &options.paths.depth },
	{ 0, "all", NULL, "fold nothing: every row, path and frame", option_flag, &show_all },
	{ 'n', "show-nr-samples", NULL, "add a column with the number of samples", option_flag, &options.show_samples },
	{ 0, "json", NULL, "print one JSON object, with every row", option_flag, &options.json },
	{ 0, "stdio", NULL, NULL, option_ignored, NULL },
	FORCE_OPTION,
	{ 0 },
};
// clang-format on

/* A person gets a screenful or two, unless any limit is named. */
static void choose_limits(void)
{
	bool is_named = options.percent_limit != UNSET || options.most_rows;

	if (!is_named && !show_all && !options.json) {
		options.percent_limit = options.callchain ? 1 : 0.1;
		options.fewest_rows = options.callchain ? 3 : 10;
		options.most_rows = options.callchain ? 10 : 40;
	}
	options.most_rows = options.most_rows ?: UINT32_MAX;
	options.paths.exact = show_all;
	options.paths.hide_light = !show_all && !options.paths.count;
	options.paths.count = options.paths.count ?: show_all ? UINT32_MAX : 3;
	options.paths.depth = options.paths.depth ?: show_all ? UINT32_MAX : 16;
}

static bool wants_colour(void)
{
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
	       !(terminal && !strcmp(terminal, "dumb"));
}

static void label_sample(void *context, struct session *session, const struct sample *sample,
			 struct buffer *labels)
{
	(void)context;
	sort_labels_add(&options.rows.keys, session, sample, labels);
}

static void plan_report(void *context, const struct profile *profile, struct numbers *locations)
{
	struct report **report = context;

	*report = report_new(profile, &options);
	report_list_locations(*report, locations);
}

static bool print_report(struct session *session, struct error *err)
{
	const struct sort_keys *keys = &options.rows.keys;
	struct report *report = NULL;
	struct collect_options collecting = {
		.filter = filter_tools(),
		.detail = sort_keys_have(keys, SORT_SRCLINE) ? DETAIL_LINES : DETAIL_FUNCTION,
		.label = sort_labels_are_needed(keys) ? label_sample : NULL,
		.choose_lines = plan_report,
		.context = &report,
	};
	SCOPED(output) out = { 0 };
	struct profile *profile =
		open_results(&out, "-", err) ? collect_profile(session, &collecting, err) : NULL;
	bool ok = profile && report_print(report, &out, err) && output_commit(&out, err);

	report_free(report);
	profile_free(profile);
	return ok;
}

static enum exit_status run(void)
{
	struct error err;

	if (with_children + !!callers_of + !!callees_of > 1)
		return usage_error("give only one of --children, --callers and --callees");
	if (!has_sort && !sort_keys_parse(&options.rows.keys, "comm,dso,sym", &err))
		return usage_error("%s", err.text);
	options.rows.symbol = callers_of ?: callees_of;
	options.rows.source = callers_of      ? ROWS_CALLERS
			      : callees_of    ? ROWS_CALLEES
			      : with_children ? ROWS_CHILDREN
					      : ROWS_SELF;
	options.colour = wants_colour();
	choose_limits();
	session_options.prefetch =
		options.callchain || sort_keys_have(&options.rows.keys, SORT_SRCLINE)
			? PREFETCH_DEBUG_INFO
			: PREFETCH_SYMBOLS;
	if (!filters_prepare(options.json, &err))
		return usage_error("%s", err.text);

	struct session *session = open_recording(&err);
	bool is_misused = session && !sort_labels_check(&options.rows.keys, session, &err);
	bool ok = session && !is_misused && print_report(session, &err);

	close_recording(session);
	filters_free();
	return is_misused ? usage_error("--sort: %s", err.text) : conclude(ok, &err);
}

const struct command command_report = {
	.name = "report",
	.usage = "[-i IN] [--callchain] [OPTION]...",
	.summary = "list the hottest functions, and their call paths",
	.description =
		"Lists the hottest functions of a recording, then what is missing from it and why.\n"
		"JIT code is named straight from its dumps; there is no need to inject.",
	.option_groups = OPTION_GROUPS(own_options, input_options, name_options, filter_options,
				       search_options, plugin_options, message_options),
	.run = run,
};
