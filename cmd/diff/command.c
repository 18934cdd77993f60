// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/diff/guard.h"
#include "cmd/diff/page.h"
#include "cmd/diff/print.h"
#include "cmd/profiles.h"
#include "cmd/screen.h"

#define UNSET (-1.0)
#define USUAL_ROWS 20

static struct strings paths[SIDE_COUNT];
static struct diff_view view;
static const char *output = "-";
static double fail_above = UNSET;
static bool as_json, as_folded;

/* Unlike other shares, this may be above 100. */
static bool parse_growth(void *share, const char *argument, struct error *err)
{
	char *end;
	double value = strtod(argument, &end);

	*(double *)share = value;
	return (end != argument && (!*end || !strcmp(end, "%")) && value >= 0 && value < 1e9) ||
	       fail(err, "'%s' is not a percentage", argument);
}

// clang-format off
static const struct option_spec own_options[] = {
	{ 0, "old", "FILE...", "the inputs of the old side", option_input_list, &paths[SIDE_OLD] },
	{ 0, "new", "FILE...", "the inputs of the new side", option_input_list, &paths[SIDE_NEW] },
	{ 0, "children", NULL, "also count the samples of what a function calls",
	  option_flag, &view.children },
	{ 0, "no-children", NULL, NULL, option_clear, &view.children },
	{ 0, "fail-above", "PERCENT", "exit with 3 if anything grew by this share of the old total",
	  parse_growth, &fail_above },
	{ 0, "rows", "N", "show N rows that grew, and N that shrank (default 20)",
	  option_count, &view.most_rows },
	{ 0, "all", NULL, "show every row, also those within their noise",
	  option_flag, &view.shows_noise },
	{ 0, "json", NULL, "print one JSON object, with every row", option_flag, &as_json },
	{ 0, "folded", NULL, "print folded stacks with two columns", option_flag, &as_folded },
	{ 'o', "output", "OUT", "write to a file: a page (.html), .folded, .json or text",
	  option_text, &output },
	THREADS_OPTION,
	FORCE_OPTION,
	{ 0 },
};
// clang-format on

static bool load_sides(struct profile_list *sides, struct loading *loading, struct error *err)
{
	for (enum diff_side side = SIDE_OLD; side < SIDE_COUNT; side++) {
		vector_each(path, &paths[side]) {
			struct profile *profile = load_input(*path, loading, err);

			if (!profile)
				return false;
			vector_push(&sides[side], profile);
		}
	}
	return filters_finish(err);
}

/* Whole paths, as the two sides' files often have one name. */
static void put_page(struct output *out)
{
	SCOPED(buffer) title = { 0 };

	for (enum diff_side side = SIDE_OLD; side < SIDE_COUNT; side++) {
		buffer_printf(&title, "%s%s", side == SIDE_NEW ? " \u2192 " : "",
			      paths[side].items[0]);
		if (paths[side].count > 1)
			buffer_printf(&title, " and %zu more", paths[side].count - 1);
	}
	flamegraph_put_diff(view.diff, buffer_terminated(&title), &out->buffer);
}

static bool print(struct output *out, struct error *err)
{
	if (!as_json && !as_folded && output_is_standard(output))
		screen_attach(out, view.width, true);
	if (!as_json && !as_folded && (ends_with(output, ".html") || ends_with(output, ".htm")))
		put_page(out);
	else if (as_folded)
		diff_put_folded(view.diff, out);
	else
		(as_json ? diff_put_json : diff_put_text)(&view, out);
	return output_commit(out, err);
}

static enum exit_status judge(const struct diff *diff)
{
	struct error err;

	if (!guard_check_sides(diff, fail_above, &err)) {
		say("%s: %s", err.file, err.text);
		return STATUS_FAILED;
	}
	const char *grown = guard_find_regression(diff, fail_above);

	if (!grown)
		return STATUS_DONE;
	say("%s grew by more than %g%% of the old total, beyond the noise", grown, fail_above);
	return STATUS_FOUND;
}

static enum exit_status compare(void)
{
	SCOPED(output) out = { 0 };
	struct loading loading = { { .detail = DETAIL_LINES, .numbers_inputs = true },
				   .output = &out };
	struct profile_list sides[SIDE_COUNT] = { 0 };
	struct error err;
	struct diff *diff = open_results(&out, output, &err) && load_sides(sides, &loading, &err)
				    ? diff_new(sides, view.children, &err)
				    : NULL;
	view.diff = diff;

	enum exit_status status = conclude_loading(&loading, diff && print(&out, &err), &err);

	if (status == STATUS_DONE && fail_above != UNSET)
		status = judge(diff);
	diff_free(diff);
	for (enum diff_side side = SIDE_OLD; side < SIDE_COUNT; side++) {
		vector_each(profile, &sides[side])
			profile_free(*profile);
		vector_free(&sides[side]);
		strings_free(&paths[side]);
	}
	return status;
}

static enum exit_status run(void)
{
	struct error err;

	if (operands.count == SIDE_COUNT && !paths[SIDE_OLD].count && !paths[SIDE_NEW].count) {
		strings_add(&paths[SIDE_OLD], "%s", operands.items[SIDE_OLD]);
		strings_add(&paths[SIDE_NEW], "%s", operands.items[SIDE_NEW]);
	} else if (!operands.count && !paths[SIDE_OLD].count && !paths[SIDE_NEW].count) {
		/* As in perf, whose `record` keeps the file that it replaces. */
		strings_add(&paths[SIDE_OLD], "perf.data.old");
		strings_add(&paths[SIDE_NEW], "perf.data");
	} else if (operands.count || !paths[SIDE_OLD].count || !paths[SIDE_NEW].count) {
		return usage_error(
			"name two inputs, OLD and NEW, or each of several with --old and --new");
	}
	as_json |= !as_folded && ends_with(output, ".json");
	as_folded |= !as_json && (ends_with(output, ".folded") || ends_with(output, ".collapsed"));
	if (as_json && as_folded)
		return usage_error("give only one of --json and --folded");
	view.width = view.shows_noise || !output_is_standard(output) ? screen_given_width()
								     : screen_width();
	view.lists_own = !choices.shows_own && !choices.patterns.only_jit && !view.children;
	view.most_rows = view.most_rows ?: view.shows_noise || as_json ? UINT32_MAX : USUAL_ROWS;
	if (!filters_prepare((as_json || as_folded) && output_is_standard(output), &err))
		return usage_error("%s", err.text);
	return compare();
}

const struct command command_diff = {
	.name = "diff",
	.usage = "OLD NEW [--fail-above PERCENT] [OPTION]...",
	.summary = "say which functions got slower or faster",
	.description =
		"Compares two recordings, archives or pprof profiles by function, in the event's\n"
		"own unit. Functions are matched across tiers, edits, directories and builds.",
	.option_groups =
		OPTION_GROUPS(own_options, name_options, filter_options, stack_options,
			      search_options, plugin_options, screen_options, message_options),
	.most_operands = SIZE_MAX,
	.run = run,
};
