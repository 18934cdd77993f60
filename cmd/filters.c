// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/filters.h"

#include <unistd.h>

#include "util/filter/filter.h"

static struct filter filter;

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

static bool parse_times(void *target, const char *argument, struct error *err)
{
	return filter_add_times(target, argument, err);
}

static bool parse_plugin_argument(void *arguments, const char *argument, struct error *err)
{
	(void)err;
	strings_add(arguments, "%s", argument);
	return true;
}

// clang-format off
const struct option_spec filter_options[] = {
	{ 'e', "event", "NAMES", "only samples of these events", parse_events, &filter.events },
	{ 0, "pid", "PIDS", "only samples of these processes", parse_ids, &filter.pids },
	{ 0, "tid", "TIDS", "only samples of these threads", parse_ids, &filter.tids },
	{ 'c', "comms", "NAMES", "only samples of threads with these names", parse_names, &filter.comms },
	{ 'd', "dsos", "NAMES", "only samples taken in these objects", parse_names, &filter.dsos },
	{ 'S', "symbols", "NAMES", "only samples taken in these functions", parse_names, &filter.symbols },
	{ 0, "time", "RANGES", "only samples in START,STOP (seconds), 10%/2 or 0%-30%", parse_times, &filter },
	{ 0 },
};

const struct option_spec plugin_options[] = {
	{ 0, "dlfilter", "SO", "choose samples with a plugin written for perf", option_text, &filter.plugin.name },
	{ 0, "dlarg", "ARG", "an argument for the plugin; repeatable", parse_plugin_argument, &filter.plugin.arguments },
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
	filter.plugin.before_loading = stdout_is_data ? divert_stdout : NULL;
	return filter.plugin.name || !filter.plugin.arguments.count ||
	       fail(err, "--dlarg needs a plugin; name one with --dlfilter");
}

bool filters_have_plugin(void)
{
	return filter.plugin.name;
}

struct tool *filter_tools(void)
{
	return filter_tool(&filter);
}

void filters_free(void)
{
	filter_free(&filter);
}
