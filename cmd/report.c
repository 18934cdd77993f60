// SPDX-License-Identifier: GPL-2.0-only
#include "util/report/report.h"

#include <unistd.h>

#include "cmd/profiles.h"

#define UNSET (-1.0)

static struct report_options options = { .percent_limit = UNSET };
static const char *callers_of, *callees_of;
static bool with_children, show_all, has_sort;

static bool parse_sort(void *keys, const char *argument, struct error *err)
{
	has_sort = true;
	return sort_keys_parse(keys, argument, err);
}

static bool parse_quantum(void *quantum, const char *argument, struct error *err)
{
	static const struct {
		const char *name;
		double nanoseconds;
	} units[] = { { "s", 1e9 }, { "ms", 1e6 }, { "us", 1e3 }, { "ns", 1 }, { "", 1 } };
	char *end;
	double number = strtod(argument, &end);

	end += strspn(end, " ");
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		double length = number * units[i].nanoseconds;

		if (!strcmp(end, units[i].name) && length >= 1 && length < 1e18) {
			*(uint64_t *)quantum = (uint64_t)(length * (1 + 1e-15));
			return true;
		}
	}
	return fail(err, "'%s' is not a time such as 1s, 100ms, 50us or 500ns", argument);
}

// clang-format off
static const struct option_spec own_options[] = {
	{ 'g', "callchain", NULL, "show each row's heaviest call paths", option_flag, &options.callchain },
	{ 0, "tree", NULL, "show a call tree from the top down", option_flag, &options.tree },
	{ 0, "inverted", NULL, "turn the tree over: from the sampled functions to their callers",
	  option_flag, &options.is_inverted },
	{ 0, "children", NULL, "also count the samples of what a function calls", option_flag, &with_children },
	{ 0, "no-children", NULL, NULL, option_clear, &with_children },
	{ 0, "callers", "SYM", "list the functions that call SYM", option_text, &callers_of },
	{ 0, "callees", "SYM", "list the functions that SYM calls", option_text, &callees_of },
	{ 's', "sort", "KEYS", "comm, dso, sym, func, srcline, category, tier, time, and more",
	  parse_sort, &options.rows.keys },
	{ 0, "time-quantum", "TIME", "the length of a slice for --sort time (default 100ms)",
	  parse_quantum, &options.rows.keys.time_quantum },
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

	if (!is_named && !show_all && !options.json && options.tree) {
		options.percent_limit = 0.5;
		options.most_rows = 70;
	} else if (!is_named && !show_all && !options.json &&
		   sort_keys_have(&options.rows.keys, SORT_TIME)) {
		/* The quiet slices are what shows a spike for one. */
		options.most_rows = options.rows.keys.count > 1 ? 100 : 1000;
	} else if (!is_named && !show_all && !options.json) {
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

static void plan_report(void *context, const struct profile *profile, struct numbers *locations)
{
	struct report **report = context;

	*report = report_new(profile, &options);
	report_list_locations(*report, locations);
}

static enum exit_status print_report(void)
{
	struct sort_keys *keys = &options.rows.keys;
	struct report *report = NULL;
	struct loading loading = { .request = {
					   .keys = keys,
					   .detail = report_detail(&options),
					   .keeps_ids = sort_keys_have(keys, SORT_PID) ||
							sort_keys_have(keys, SORT_TID),
					   .choose_lines = options.callchain ? plan_report : NULL,
					   .context = &report,
				   } };
	SCOPED(output) out = { 0 };
	struct error err;
	struct profile *profile =
		open_results(&out, "-", &err) ? load_inputs(&loading, &err) : NULL;

	if (profile && !report)
		report = report_new(profile, &options);

	bool ok = profile &&
		  (plugins_have_view(&choices.plugins) || report_print(report, &out, &err)) &&
		  output_commit(&out, &err);

	report_free(report);
	profile_free(profile);
	return conclude_loading(&loading, ok, &err);
}

static enum exit_status run(void)
{
	struct error err;

	if (with_children + !!callers_of + !!callees_of > 1)
		return usage_error("give only one of --children, --callers and --callees");
	if (options.tree && (options.callchain || callers_of || callees_of || has_sort))
		return usage_error(
			"--tree goes by function and has all callers, so it takes no --callchain, --callers, --callees or --sort; try --focus");
	options.tree |= options.is_inverted;
	if (!has_sort &&
	    !sort_keys_parse(&options.rows.keys,
			     weight_is_time(choices.weight) ? "comm,state,dso,sym" : "comm,dso,sym",
			     &err))
		return usage_error("%s", err.text);
	options.rows.symbol = callers_of ?: callees_of;
	options.rows.source = callers_of      ? ROWS_CALLERS
			      : callees_of    ? ROWS_CALLEES
			      : with_children ? ROWS_CHILDREN
					      : ROWS_SELF;
	options.colour = wants_colour();
	choose_limits();
	if (!filters_prepare(options.json, &err))
		return usage_error("%s", err.text);
	return print_report();
}

const struct command command_report = {
	.name = "report",
	.usage = "[-i IN]... [--callchain | --tree] [OPTION]...",
	.summary = "list the hottest functions, and their call paths",
	.description =
		"Lists the hottest functions of a recording, then what is missing from it and why.\n"
		"JIT code is named straight from its dumps; there is no need to inject.",
	.option_groups =
		OPTION_GROUPS(own_options, several_inputs_options, name_options, filter_options,
			      stack_options, search_options, plugin_options, message_options),
	.run = run,
};
