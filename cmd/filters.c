// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/filters.h"

#include <unistd.h>

#include "cmd/recording.h"
#include "format/base/escape.h"
#include "format/io/protected.h"
#include "util/analysis/filter/own.h"
#include "util/analysis/load/load.h"

struct choices choices;

static struct chosen chosen;
static bool has_chosen, is_stdout_data;

static bool parse_names(void *names, const char *argument, struct error *err)
{
	return filter_add_names(names, argument, err);
}

static bool parse_events(void *names, const char *argument, struct error *err)
{
	return filter_add_events(names, argument, err);
}

static bool parse_ids(void *ids, const char *argument, struct error *err)
{
	return filter_add_ids(ids, argument, err);
}

static bool parse_cpus(void *criteria, const char *argument, struct error *err)
{
	return filter_add_cpus(criteria, argument, err);
}

static bool parse_times(void *target, const char *argument, struct error *err)
{
	return filter_add_times(target, argument, err);
}

static bool parse_plugin_argument(void *arguments, const char *argument, struct error *err)
{
	(void)err;
	protect_path(argument);
	strings_add(arguments, "%s", argument);
	return true;
}

static bool parse_pattern(void *patterns, const char *argument, struct error *err)
{
	return patterns_add(patterns, argument, err);
}

static bool parse_weight(void *weight, const char *argument, struct error *err)
{
	*(const char **)weight = NULL;
	return !strcmp(argument, "period") || option_text(weight, argument, err);
}

static bool parse_plugin(void *plugins, const char *argument, struct error *err)
{
	protect_path(argument);
	plugins_add(plugins, argument);
	return *argument || fail(err, "it cannot be empty");
}

static bool parse_own_plugin_argument(void *plugins, const char *argument, struct error *err)
{
	protect_path(argument);
	return plugins_add_argument(plugins, argument) ||
	       fail(err, "it is for the plugin before it; name one with --plugin");
}

// clang-format off
const struct option_spec filter_options[] = {
	{ 'e', "event", "NAMES", "only samples of these events", parse_events, &choices.criteria.events },
	{ 0, "pid", "PIDS", "only samples of these processes", parse_ids, &choices.criteria.pids },
	{ 0, "tid", "TIDS", "only samples of these threads", parse_ids, &choices.criteria.tids },
	{ 'C', "cpu", "CPUS", "only samples taken on these CPUs, as in 0,4-7", parse_cpus, &choices.criteria },
	{ 'c', "comms", "NAMES", "only samples of threads with these names or globs", parse_names, &choices.criteria.comms },
	{ 'd', "dsos", "NAMES", "only samples taken in these objects", parse_names, &choices.criteria.dsos },
	{ 'S', "symbols", "NAMES", "only samples taken in these functions", parse_names, &choices.criteria.symbols },
	{ 0, "time", "RANGES", "only samples in START,STOP, +START,+STOP, 10%/2 or 0%-30%", parse_times, &choices.criteria },
	{ 0 },
};

const struct option_spec stack_options[] = {
	{ 0, "focus", "RE", "only samples that have such a frame",
	  parse_pattern, &choices.patterns.patterns[PATTERN_FOCUS] },
	{ 0, "ignore", "RE", "no samples that have such a frame",
	  parse_pattern, &choices.patterns.patterns[PATTERN_IGNORE] },
	{ 0, "hide", "RE", "give such frames' time to their callers",
	  parse_pattern, &choices.patterns.patterns[PATTERN_HIDE] },
	{ 0, "show", "RE", "hide all other frames",
	  parse_pattern, &choices.patterns.patterns[PATTERN_SHOW] },
	{ 0, "hide-in", "RE", "hide the frames of such source files or objects",
	  parse_pattern, &choices.patterns.patterns[PATTERN_HIDE_IN] },
	{ 0, "show-in", "RE", "hide the frames of all other files and objects",
	  parse_pattern, &choices.patterns.patterns[PATTERN_SHOW_IN] },
	{ 0, "own", NULL, "show only your own functions, and charge the rest to its caller",
	  option_flag, &choices.shows_own },
	{ 0, "only-jit", NULL, "show only the program's own JIT and interpreted functions",
	  option_flag, &choices.patterns.only_jit },
	{ 0, "merge-threads", NULL, "count a pool's numbered threads under one name",
	  option_flag, &choices.merge_threads },
	{ 0, "weight", "WHAT", "period (default), samples, off-cpu, wall, syscall, or a field to sum",
	  parse_weight, &choices.weight },
	{ 0, "plugin", "SO", "pass each stack through a plugin; repeatable",
	  parse_plugin, &choices.plugins },
	{ 0, "plugin-arg", "ARG", "an argument for the plugin before it; repeatable",
	  parse_own_plugin_argument, &choices.plugins },
	{ 0 },
};

const struct option_spec plugin_options[] = {
	{ 0, "dlfilter", "SO", "choose samples with a plugin written for perf", option_input, &choices.criteria.plugin.name },
	{ 0, "dlarg", "ARG", "an argument for the plugin; repeatable", parse_plugin_argument, &choices.criteria.plugin.arguments },
	{ 0 },
};
// clang-format on

/* By now the command's output has a descriptor of its own. */
static void divert_stdout(void)
{
	dup2(STDERR_FILENO, STDOUT_FILENO);
}

bool filters_prepare(bool stdout_is_data, struct error *err)
{
	is_stdout_data = stdout_is_data;
	choices.criteria.plugin.before_loading = stdout_is_data ? divert_stdout : NULL;
	return choices.criteria.plugin.name || !choices.criteria.plugin.arguments.count ||
	       fail(err, "--dlarg needs a plugin; name one with --dlfilter");
}

static bool is_among(const char *name, const struct option_spec *specs)
{
	while (specs->name && strcmp(specs->name, name) != 0)
		specs++;
	return specs->name;
}

void filters_describe(struct buffer *b)
{
	/* The values of these would tell what was left out, or a path of this machine. */
	static const char *const private[] = { "ignore", "hide",   "hide-in",	 "show-in",
					       "dsos",	 "plugin", "plugin-arg", "dlfilter",
					       "dlarg",	 NULL };

	vector_each(option, &given_options) {
		const char *value = strchr(*option, '=');
		SCOPED_FREE char *name =
			must_strndup(*option + strlen("--"), strcspn(*option, "=") - strlen("--"));

		if (!is_among(name, filter_options) && !is_among(name, stack_options) &&
		    !is_among(name, plugin_options))
			continue;
		buffer_printf(b, "%s--%s%s", b->size ? " " : "", name, value ? " " : "");
		if (value)
			buffer_shell_word(b, is_one_of(name, private) || strstr(value, "file://")
						     ? "..."
						     : value + 1);
	}
}

bool filters_have_plugin(void)
{
	return choices.criteria.plugin.name;
}

static struct chosen *the_chosen(void)
{
	if (!has_chosen)
		chosen_init(&chosen, &choices, &diagnostics, session_options.search.recording);
	has_chosen = true;
	return &chosen;
}

struct tool *filter_tools(void)
{
	return chosen_tools(the_chosen());
}

const struct weigher *filter_weigher(void)
{
	return the_chosen()->weigher;
}

bool filters_finish(struct error *err)
{
	if (!plugins_finish(&choices.plugins, err))
		return false;
	print_on_success(&choices.plugins.results, is_stdout_data ? stderr : stdout);
	return true;
}

static bool pass(struct stage *stage, struct code *code, struct named_sample *sample,
		 struct error *err)
{
	(void)stage, (void)code, (void)sample, (void)err;
	return true;
}

static bool finish_only_input(struct stage *stage, const struct code *code, struct error *err)
{
	(void)stage, (void)code;
	return filters_finish(err);
}

static struct own_filter own;
static enum owner widest_own = OWNER_USER;

bool filters_choose_own(struct session *session, struct error *err)
{
	/* A plugin must not be given the samples twice. */
	if (!choices.shows_own || choices.plugins.count || filters_have_plugin())
		return true;

	struct profile *profile = load_recording(
		session, &(struct load_request){ &choices, .detail = DETAIL_LINES }, err);

	if (!profile)
		return false;
	widest_own = own_filter_profile(profile);
	profile_free(profile);
	say_if_own_is_widened(widest_own);
	return true;
}

void say_if_own_is_widened(enum owner widest)
{
	if (widest != OWNER_USER && !be_quiet)
		say("--own: %s", own_widening_reason(widest));
}

struct stage *filter_stages(void)
{
	static struct stage last = { pass, .finish = finish_only_input };
	static struct stage *all;

	if (!all && choices.shows_own && widest_own != OWNER_PLATFORM) {
		own = own_filter_for(widest_own);
		all = stages_chain(stages_chain(the_chosen()->stages, &own.stage), &last);
	}

	if (!all)
		all = stages_chain(the_chosen()->stages, choices.plugins.count ? &last : NULL);
	return all;
}

void filters_free(void)
{
	chosen_free(&chosen);
	own_filter_free(&own);
	choices_free(&choices);
}
