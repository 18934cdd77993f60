// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/reduce/reduce.h"

#include <inttypes.h>

#include "cmd/recording.h"
#include "cmd/reduce/command.h"
#include "cmd/reduce/mail.h"
#include "cmd/reduce/shell_test.h"
#include "cmd/watcher.h"
#include "format/base/escape.h"
#include "format/io/path.h"
#include "format/io/temporary.h"

static struct reduce_options options = { .search = &session_options.search };
static struct shell_test test;
static struct perfs perfs;
static uint32_t timeout;
static bool with_report;

// clang-format off
static const struct option_spec own_options[] = {
	INPUT_OPTION,
	{ 'o', "output", "DIR", "a new directory for perf.data and its dumps",
	  option_text, &options.directory },
	{ 0, "test", "COMMAND", "exits 0 if the fault shows; {} is the candidate",
	  option_text, &test.command },
	{ 0, "perf", "PERF", "the perf that COMMAND runs; repeatable", perfs_add, &perfs },
	{ 0, "timeout", "SECONDS", "the limit for a try (default: from the first)",
	  option_count, &timeout },
	{ 0, "anonymize", NULL, "also hide names, paths, stacks and code",
	  option_flag, &options.anonymize },
	{ 0, "report", NULL, "also write report.txt, repro.sh and test.sh",
	  option_flag, &with_report },
	{ 0, "subject", "TEXT", "the report's first line (default: from perf)",
	  option_text, &test.subject },
	{ 0, "expected", "TEXT", "what the report says that perf should print",
	  option_text, &test.expected },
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
	static struct reduce_size last;
	SCOPED_FREE char *label = must_format("try %" PRIu64, status->tries);

	if (memcmp(&last, &status->best, sizeof(last)) != 0)
		say_size(label, &status->best);
	last = status->best;
}

static void say_strings(const struct pool *strings)
{
	vector_each(string, &strings->entries) {
		/* say() would cut a long one. */
		SCOPED(buffer) line = { 0 };

		buffer_visible(&line, string->bytes);
		fprintf(stderr, "pjit:     %s\n", buffer_terminated(&line));
	}
}

void say_what_is_left(const struct reduce_status *status)
{
	vector_each(path, &status->outside)
		say("the result refers to %s, which is no part of it", *path);
	vector_each(phrase, &status->kept)
		say("kept %s", *phrase);
	if (!status->is_anonymized)
		return;
	say("this is all the text that is left in %s:", path_name(status->directory));
	say_strings(&status->strings);
	if (status->quoted.entries.count)
		say("and the report or its scripts also have this, which is not anonymized:");
	say_strings(&status->quoted);
}

void say_how_scripts_ran(const struct reduce_status *status, size_t chosen)
{
	if (chosen >= status->script_statuses.count)
		return;
	if (status->script_statuses.items[chosen] != SCRIPT_FAULT_SHOWS)
		say(MAIL_SCRIPT
		    " exits %d in another directory and with an empty HOME, where it should exit 1",
		    status->script_statuses.items[chosen]);
	if (status->test_obstacle)
		say("there is no " MAIL_TEST ", as the case needs %s", status->test_obstacle);
	else if (status->is_test_untried)
		say(MAIL_TEST " skips itself on this machine, so it has not been tried");
}

static void say_result(const struct reduce_status *status)
{
	SCOPED_FREE char *label =
		must_format("wrote %s/perf.data%s after %" PRIu64 " tries",
			    status->is_elsewhere ? status->directory : options.directory,
			    status->is_finished ? "" : ", the best so far,", status->tries);

	if (!be_quiet || !status->is_finished || status->is_elsewhere)
		say_size(label, &status->best);
	if (status->is_elsewhere)
		say("%s was taken meanwhile; the paths in the result still lead there",
		    options.directory);
	if (status->timeouts)
		say("%" PRIu64 " tries ran out of time and counted as failed; see --timeout",
		    status->timeouts);
	if (status->needs_home)
		say("the test fails with an empty HOME, so it passes only through your own cache or "
		    "settings, such as ~/.debug");
	if (status->is_as_stored && !be_quiet)
		say("the test needs the recording's damage or the order of its records, so they stay");
	if (status->script_statuses.count && !be_quiet)
		say("wrote %s/" MAIL_REPORT "%s", options.directory,
		    status->test_obstacle ? " and " MAIL_SCRIPT
					  : ", " MAIL_SCRIPT " and " MAIL_TEST);
	say_how_scripts_ran(status, test.chosen);
	if (status->script_statuses.count && strstr(test.command, "pjit"))
		say("the test runs pjit, so the scripts need pjit too");
	if (options.anonymize && !status->is_anonymized)
		say("the result is not anonymized");
	say_what_is_left(status);
}

static void rescue(void)
{
	const char *directory = reduce_rescue();

	if (directory)
		say("wrote %s/perf.data, the best so far%s", directory,
		    options.anonymize ? "; it is not anonymized" : "");
}

static bool try_whole_with(struct perf_file *file, const struct search *search, size_t perf,
			   struct attempt *attempt, struct error *err)
{
	char *directory = temporary_scratch_directory(err);

	*attempt = (struct attempt){ directory, .time_limit = timeout ?: FIRST_TIME_LIMIT,
				     .stop = test.stop };

	bool ok = directory && reduce_copy_whole(file, search, directory, directory, err) &&
		  shell_test_run(&test, perf, attempt, err);

	temporary_remove(directory);
	return ok && (attempt->verdict != VERDICT_STOPPED ||
		      fail(err, "interrupted before the first try ended; nothing is written"));
}

/* Sets `has_fault`, `is_control` and `control`. A single perf is taken to have the fault. */
static bool sort_perfs(struct perf_file *file, struct error *err)
{
	bool any = test.has_fault[0] = perfs.all.count == 1;
	struct attempt attempt = { 0 };

	test.control = NO_PERF;
	for (size_t i = 0; perfs.all.count > 1 && i < perfs.all.count; i++) {
		if (!try_whole_with(file, options.search, i, &attempt, err))
			return false;
		any |= test.has_fault[i] = attempt.verdict == VERDICT_PASSED;
		if ((test.is_control[i] = attempt.verdict == VERDICT_FAILED))
			test.control = i;
		if (!be_quiet)
			say("perf %s %s", perfs.all.items[i].version,
			    test.has_fault[i]	? "has the fault"
			    : test.control == i ? "does not have the fault"
						: "runs out of time");
	}
	return any ||
	       fail(err,
		    "the test passes with none of the perfs, and with the last it %s; it must exit 0 where the fault shows",
		    attempt.complaint);
}

/* Without a report there is no script, so the test itself is run on the result. */
static bool is_covered_by(const struct reduce_status *status, size_t perf, bool *is_covered,
			  struct error *err)
{
	SCOPED_FREE char *path = path_join(status->directory, "perf.data");
	SCOPED(perf_file) result = { 0 };
	struct attempt attempt;

	if (perf < status->script_statuses.count) {
		*is_covered = status->script_statuses.items[perf] == SCRIPT_FAULT_SHOWS;
		return true;
	}
	if ((!perf_file_open(&result, path, NULL, err) && !reset_to_raw_bytes(&result)) ||
	    !try_whole_with(&result, &(struct search){ .recording = path, .symfs = "" }, perf,
			    &attempt, err))
		return false;
	*is_covered = attempt.verdict == VERDICT_PASSED;
	return true;
}

/* Reduces for `test.chosen`, and notes the perfs before it that show their fault on the result too.
 */
static bool write_case(struct perf_file *file, bool *is_covered, struct error *err)
{
	SCOPED(reduce_status) status = { 0 };

	test.status = &status;

	bool ok = reduce(file, &options, &status, err);

	if (*status.directory)
		say_result(&status);
	for (size_t i = 0; ok && status.is_finished && i < test.chosen; i++) {
		if (test.has_fault[i] && !is_covered[i])
			ok = is_covered_by(&status, i, &is_covered[i], err);
	}
	test.status = NULL;
	return ok;
}

/* The first case is for the last perf that has the fault. Any others go inside its directory. */
static bool write_cases(struct perf_file *file, struct error *err)
{
	SCOPED_FREE bool *is_covered = must_calloc(perfs.all.count, sizeof(bool));
	const char *top = options.directory;
	size_t cases = 0;
	bool ok = true;

	for (size_t i = perfs.all.count; ok && i-- && (!cases || !atomic_load(test.stop));) {
		if (!test.has_fault[i] || is_covered[i])
			continue;

		SCOPED_FREE char *inner = cases++ ? must_format("%s/case-%zu", top, cases) : NULL;

		if (inner && !be_quiet)
			say("perf %s has the fault for another reason; reducing for it",
			    perfs.all.items[i].version);
		options.directory = inner ?: top;
		test.chosen = i;
		ok = write_case(file, is_covered, err);
		options.directory = top;
	}
	return ok;
}

/* Without --perf only a report needs a perf, and can do without one. */
static bool find_perfs(struct error *err)
{
	if ((test.sets_perf = perfs.all.count))
		return perfs_find(&perfs, test.stop, err);
	perfs_add(&perfs, getenv("PERF") ?: "perf", err);
	if (with_report && !perfs_find(&perfs, test.stop, err))
		say("%s: %s", err->file, err->text);
	return true;
}

static bool reduce_recording(struct error *err)
{
	SCOPED(perf_file) file = { 0 };

	options.is_unreadable = !open_perf_file(&file, err);
	if (options.is_unreadable && !reset_to_raw_bytes(&file))
		return false;
	if (options.is_unreadable && !be_quiet)
		say("%s: %s; it is reduced as it is stored", path_name(err->file), err->text);
	test.original = &file;
	test.perfs = &perfs;
	test.stop = options.stop = watcher_defer_ending();
	options.test = shell_test_start(&test, with_report);
	options.carries_binaries = with_report;
	watcher_on_abandon(rescue);
	if (!find_perfs(err))
		return false;

	test.has_fault = must_calloc(perfs.all.count, sizeof(bool));
	test.is_control = must_calloc(perfs.all.count, sizeof(bool));

	return sort_perfs(&file, err) && write_cases(&file, err);
}

static enum exit_status run(void)
{
	struct error err;

	if (!options.directory)
		return usage_error("name a directory for the result with -o");
	if (!test.command || !strstr(test.command, "{}"))
		return usage_error("give --test a command in which {} stands for the recording");
	if ((test.expected || test.subject) && !with_report)
		return usage_error("--%s goes into the report; add --report",
				   test.expected ? "expected" : "subject");
	options.time_limit = timeout;
	options.on_progress = be_quiet ? NULL : say_progress;

	enum exit_status status = conclude(reduce_recording(&err), &err);

	free(test.has_fault);
	free(test.is_control);
	perfs_free(&perfs);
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
