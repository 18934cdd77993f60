// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/annotate/annotate.h"

#include "cmd/filters.h"
#include "cmd/recording.h"
#include "cmd/screen.h"

static struct annotate_options options = { .fold_below = 2 };

// clang-format off
static const struct option_spec own_options[] = {
	{ 's', "symbol", "FUNCTION", "name the function as in perf", option_text, &options.function },
	{ 0, "json", NULL, "print every line and instruction as JSON", option_flag, &options.json },
	{ 0, "fold-below", "PERCENT", "fold below this share of the hottest (default 2)",
	  option_percent, &options.fold_below },
	FORCE_OPTION,
	{ 0 },
};

static const struct option_spec perfs_options[] = {
	{ 0, "stdio", NULL, NULL, option_ignored, NULL },
	{ 0, "stdio2", NULL, NULL, option_ignored, NULL },
	{ 0, "source", NULL, NULL, option_ignored, NULL },
	{ 'l', "print-line", NULL, NULL, option_ignored, NULL },
	{ 'n', "show-nr-samples", NULL, NULL, option_ignored, NULL },
	PERFS_OPTION(0, "tui", "; try pjit browse"),
	PERFS_OPTION(0, "gtk", ""),
	PERFS_OPTION(0, "no-source", ""),
	PERFS_OPTION(0, "asm-raw", ""),
	PERFS_OPTION(0, "data-type", ""),
	PERFS_OPTION(0, "group", "; -e chooses the event"),
	PERFS_OPTION(0, "percent-type", ""),
	PERFS_OPTION(0, "percent-limit", "; try --fold-below"),
	PERFS_OPTION(0, "show-total-period", "; try --json"),
	PERFS_OPTION('P', "full-paths", "; try --json"),
	PERFS_OPTION('M', "disassembler-style", "; x86 is shown in AT&T syntax"),
	PERFS_OPTION(0, "objdump", "; it decodes instructions itself"),
	PERFS_OPTION(0, "prefix", "; try --source-dir"),
	PERFS_OPTION(0, "prefix-strip", "; try --source-dir"),
	{ 0 },
};
// clang-format on

static bool print_function(struct session *session, struct error *err)
{
	SCOPED(output) out = { 0 };

	if (!open_results(&out, "-", err))
		return false;
	if (!options.json)
		screen_attach(&out, options.width, true);
	return annotate_print(session, filter_tools(), filter_stages(), &options, &out, err) &&
	       output_commit(&out, err);
}

static enum exit_status run(void)
{
	struct error err;

	if (operands.count && options.function)
		return usage_error("name one function, with -s or without");
	options.function = operands.count ? operands.items[0] : options.function;
	options.width = screen_width();
	if (options.function && !*options.function)
		return usage_error("name a function; `pjit report` lists them");
	options.weight = choices.weight;
	options.has_plugins = choices.plugins.count || filters_have_plugin();
	session_options.prefetch = PREFETCH_DEBUG_INFO;
	if (!filters_prepare(options.json, &err))
		return usage_error("%s", err.text);

	struct session *session = open_recording(&err);
	bool ok = session && filters_choose_own(session, &err) && print_function(session, &err);

	close_recording(session);
	filters_free();
	return conclude(ok, &err);
}

const struct command command_annotate = {
	.name = "annotate",
	.usage = "[FUNCTION] [-i IN] [--json] [OPTION]...",
	.summary = "show a function's hot source lines and instructions",
	.description =
		"Shows a function's source lines and instructions with their shares, for each\n"
		"compiled version of it and each function that has it inlined.\nWithout a name, it takes the hottest function.",
	.option_groups = OPTION_GROUPS(own_options, input_options, name_options, filter_options,
				       stack_options, search_options, plugin_options,
				       screen_options, message_options, perfs_options),
	.most_operands = 1,
	.run = run,
};
