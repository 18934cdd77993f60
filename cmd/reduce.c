// SPDX-License-Identifier: GPL-2.0-only
#include "util/reduce/reduce.h"

#include <inttypes.h>

#include "cmd/recording.h"
#include "cmd/watcher.h"

static struct reduce_options options = { .search = &session_options.search };
static uint32_t timeout;

// clang-format off
static const struct option_spec own_options[] = {
	INPUT_OPTION,
	{ 'o', "output", "DIR", "a new directory for perf.data and its dumps",
	  option_text, &options.directory },
	{ 0, "test", "COMMAND", "exits 0 if the fault shows; {} is the candidate",
	  option_text, &options.command },
	{ 0, "timeout", "SECONDS", "the limit for a try (default: from the first)",
	  option_count, &timeout },
	{ 0, "anonymize", NULL, "also hide names, paths, stacks and code",
	  option_flag, &options.anonymize },
	JIT_DIR_OPTION,
	{ 0 },
};
// clang-format on

static void say_size(const char *label, const struct reduce_size *size)
{
	say("%s: samples %" PRIu64 ", other records %" PRIu64 ", loads %" PRIu64 ", bytes %" PRIu64,
	    label, size->samples, size->records, size->loads, size->bytes);
}

static void say_progress(const struct reduce_status *status)
{
	SCOPED_FREE char *label = must_format("try %" PRIu64, status->tries);

	say_size(label, &status->best);
}

static void say_result(const struct reduce_status *status)
{
	SCOPED_FREE char *label =
		must_format("wrote %s/perf.data%s after %" PRIu64 " tries", options.directory,
			    status->is_finished ? "" : ", the best so far,", status->tries);

	if (!be_quiet)
		say_size(label, &status->best);
	if (status->timeouts)
		say("%" PRIu64 " tries ran out of time and counted as failed; see --timeout",
		    status->timeouts);
	if (options.anonymize && !status->is_anonymized)
		say("the result is not anonymized");
	vector_each(phrase, &status->kept)
		say("kept %s", *phrase);
}

static bool reduce_recording(struct error *err)
{
	SCOPED(perf_file) file = { 0 };
	SCOPED(reduce_status) status = { 0 };

	if (!open_perf_file(&file, err))
		return false;
	options.stop = watcher_defer_ending();
	if (!reduce(&file, &options, &status, err))
		return false;
	say_result(&status);
	return true;
}

static enum exit_status run(void)
{
	struct error err;

	if (!options.directory)
		return usage_error("name a directory for the result with -o");
	if (!options.command || !strstr(options.command, "{}"))
		return usage_error("give --test a command in which {} stands for the recording");
	options.time_limit = timeout;
	options.on_progress = be_quiet ? NULL : say_progress;

	enum exit_status status = conclude(reduce_recording(&err), &err);

	search_free(&session_options.search);
	watcher_end_if_deferred();
	return status;
}

const struct command command_reduce = {
	.name = "reduce",
	.usage = "[-i IN] -o DIR --test 'COMMAND {}' [OPTION]...",
	.summary = "shrink a recording to what shows a fault",
	.description =
		"Removes parts of a recording and its dumps for as long as COMMAND exits 0.\n"
		"Ctrl-C keeps the best result so far.",
	.option_groups = OPTION_GROUPS(own_options, message_options),
	.run = run,
};
