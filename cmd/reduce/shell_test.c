// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/reduce/shell_test.h"

#include <stdio.h>

#include "cmd/reduce/transcript.h"
#include "format/io/path.h"

#define LARGEST_HELPER (MIB / 16)
#define SCRIPT_TIME_LIMIT 600

static void put_command(struct buffer *b, const char *command, const char *path)
{
	for (const char *mark; (mark = strstr(command, "{}")); command = mark + 2) {
		buffer_bytes(b, command, mark - command);
		buffer_shell_word(b, path);
	}
	buffer_text(b, command);
}

bool shell_test_run(const struct shell_test *test, size_t perf, struct attempt *attempt,
		    struct error *err)
{
	SCOPED(perf_environment) environment = { 0 };
	SCOPED_FREE char *path = path_join(attempt->directory, "perf.data");
	SCOPED_FREE char *log_path = path_join(attempt->directory, ".stderr");
	SCOPED(buffer) command = { 0 };
	char line[200];

	if (test->sets_perf &&
	    !perf_environment_open(&environment, &test->perfs->all.items[perf], NULL, err))
		return false;
	put_command(&command, test->command, path);

	const char *words[] = { "env",
				environment.path,
				environment.perf,
				"/bin/sh",
				"-c",
				buffer_terminated(&command),
				NULL };
	struct trial trial = {
		.words = test->sets_perf ? words : words + 3,
		.home = attempt->home,
		.log_path = log_path,
		.time_limit = attempt->time_limit,
		.stop = attempt->stop,
	};

	if (!trial_run(&trial, err))
		return false;
	attempt->verdict = trial.verdict;
	attempt->seconds = trial.seconds;
	trial_last_line(log_path, line, sizeof(line));
	snprintf(attempt->complaint, sizeof(attempt->complaint),
		 *line ? "exits %d (%s)" : "exits %d%s", trial.status, line);
	return true;
}

/* A case on which even the right perf seems wrong has lost what the test is about. */
static bool run(struct reduce_test *base, struct attempt *attempt, struct error *err)
{
	const struct shell_test *test = container_of(base, struct shell_test, test);
	if (!shell_test_run(test, test->chosen, attempt, err))
		return false;
	for (size_t i = 0; i < test->perfs->all.count && attempt->verdict == VERDICT_PASSED; i++) {
		struct attempt control = *attempt;

		if (!test->is_control[i])
			continue;
		if (!attempt->renew(attempt, err) || !shell_test_run(test, i, &control, err))
			return false;
		if (control.verdict != VERDICT_FAILED) {
			attempt->verdict = control.verdict == VERDICT_PASSED ? VERDICT_FAILED
									     : control.verdict;
			snprintf(attempt->complaint, sizeof(attempt->complaint),
				 "also passes with perf %s", test->perfs->all.items[i].version);
		}
	}
	return true;
}

/* Writes a program whose text stands in the script as it is. */
static void put_program(struct buffer *b, const char *path, const char *text)
{
	SCOPED_FREE char *directory = path_directory(path);
	SCOPED(buffer) end = { 0 };

	buffer_text(&end, "END");
	while (strstr(text, buffer_terminated(&end)))
		buffer_u8(&end, '_');
	if (strcmp(directory, ".") != 0) {
		buffer_text(b, "mkdir -p ");
		mail_put_double_quoted(b, directory);
		buffer_u8(b, '\n');
	}
	buffer_text(b, "cat >");
	mail_put_double_quoted(b, path);
	buffer_printf(b, " <<'%s'\n%s%s%s\nchmod +x ", end.data, text,
		      ends_with(text, "\n") ? "" : "\n", end.data);
	mail_put_double_quoted(b, path);
	buffer_u8(b, '\n');
}

/* A word such as ./shows names a script of the user's. It goes in as text, for all to read. */
static void put_helpers(struct buffer *b, const struct shell_test *test)
{
	static const char separators[] = " \t\n;&|()<>'\"`";
	const char *command = test->command;

	for (size_t length; *command; command += length ?: 1) {
		length = strcspn(command, separators);

		SCOPED_FREE char *path = must_strndup(command, length);
		SCOPED(input) file = { 0 };
		struct error ignored;

		if (!starts_with(path, "./") || !path_stays_in(path, ".") ||
		    !input_open(&file, path, &ignored) || !file.size ||
		    file.size > LARGEST_HELPER || memchr(file.data, 0, file.size))
			continue;

		SCOPED_FREE char *text = must_strndup((const char *)file.data, file.size);

		reduce_status_quote(test->status, text);
		put_program(b, path, text);
	}
}

/*
 * The status of the user's command says nothing of a perf that crashed, so a wrapper notes perf's.
 * That wrapper calls the next perf in PATH, which in repro.sh is the one that $PERF names.
 */
static void put_check(struct buffer *b, const struct shell_test *test, bool may_fail)
{
	SCOPED(buffer) filled = { 0 };

	buffer_text(b, "# This perf notes each status of the real one, or 137 if it is killed.\n");
	put_program(b, "noting/perf",
		    "#!/bin/sh\n"
		    "echo 137 >\"$HOME/status.$$\"\n"
		    "PATH=${PATH#*noting:} perf \"$@\"\n"
		    "status=$?\n"
		    "echo $status >\"$HOME/status.$$\"\n"
		    "exit $status\n");
	put_helpers(b, test);
	buffer_text(b, "\n# This succeeds if the fault shows.\n");
	put_command(&filled, test->command, "./perf.data");
	put_program(b, "fault-shows", buffer_terminated(&filled));
	buffer_text(
		b,
		"PATH=$dir/noting:$PATH PERF=$dir/noting/perf sh fault-shows 2>errors\n"
		"status=$?\n"
		"cat errors >&2\n"
		"if [ $status = 126 ] || grep -q '^[^ ]*: [0-9a-z ]*[0-9]: .*not found$' errors; then\n"
		"\tcannot 'the test needs a program that is missing'\n"
		"fi\n"
		"if [ $status = 0 ]; then echo 'the fault shows'; exit 1; fi\n"
		"\n# A closed pipe gives 141.\n"
		"grep -hsv '^141$' status.* >statuses\n"
		"while read -r status; do\n");
	mail_put_status_check(b, may_fail, "\t");
	buffer_text(b, "done <statuses\n");
}

static void put_transcript(struct mail *mail, const struct transcript *transcript)
{
	SCOPED(buffer) text = { 0 };

	buffer_transcript(&text, transcript);
	reduce_status_quote(mail->status, buffer_terminated(&text));
	mail_put_indented(&mail->outcome, text.size ? buffer_terminated(&text)
						    : "the test succeeds, and prints nothing");
}

static void put_outcome(struct mail *mail, const struct shell_test *test,
			const struct transcript *wrong, const struct transcript *right)
{
	const struct perf_call *call = transcript_main_call(wrong);
	struct buffer *b = &mail->outcome;

	if (test->expected || !right->calls.count) {
		buffer_text(b, "Expected:\n");
		mail_put_indented(
			b,
			test->expected
				?: !call || !call->status
				   ? "a result for which the test below fails"
			   : mail->is_damaged
				   ? "perf reads what it can, or says what is wrong with the file"
				   : "perf reads the recording");
	}
	if (right->calls.count) {
		buffer_text(b, test->expected ? "As from perf " : "Expected, as from perf ");
		buffer_visible(b, test->perfs->all.items[test->control].version);
		buffer_text(b, ":\n");
		put_transcript(mail, right);
	}
	buffer_text(b, "Got:\n");
	put_transcript(mail, wrong);
	buffer_text(b, "\nThis test succeeds if the fault shows; {} is the recording:\n");
	mail_put_indented(b, test->command);
}

/*
 * Whether a perf can exit with an error and still be right. An error that is not the fault itself
 * belongs to the user's command.
 */
static bool may_fail(const struct mail *mail, const struct transcript *wrong,
		     const struct transcript *right)
{
	const struct perf_call *call = transcript_main_call(wrong);

	if (right->calls.count)
		return transcript_has_failure(right, NULL);
	return transcript_has_failure(wrong, call) ||
	       mail_may_be_refused(mail, call && perf_call_is_fatal(call));
}

/* The script is run before it is final, as what perf prints then decides its subject and its check.
 */
static bool describe(struct reduce_test *base, const struct finished_case *finished,
		     struct error *err)
{
	struct shell_test *test = container_of(base, struct shell_test, test);
	const struct perf_program *perfs = test->perfs->all.items;
	SCOPED(mail) mail = { .finished = finished,
			      .original = test->original,
			      .status = test->status,
			      .perfs = test->perfs,
			      .has_fault = test->has_fault,
			      .chosen = test->chosen,
			      .time_limit = SCRIPT_TIME_LIMIT,
			      .stop = test->stop };
	SCOPED(transcript) wrong = { 0 };
	SCOPED(transcript) right = { 0 };
	SCOPED(buffer) subject = { 0 };

	reduce_status_quote(test->status, test->command);
	reduce_status_quote(test->status, test->expected ?: "");
	put_check(&mail.check, test, true);
	if (!mail_begin(&mail, err) || !mail_write_script(&mail, err) ||
	    !transcript_take(&wrong, &mail, &perfs[test->chosen], err) ||
	    (test->control != NO_PERF &&
	     !transcript_take(&right, &mail, &perfs[test->control], err)))
		return false;
	/* A control perf that crashes or hangs gives no output that test.sh could expect. */
	if (right.calls.count && perf_call_is_fatal(transcript_main_call(&right))) {
		transcript_free(&right);
		right = (struct transcript){ 0 };
	}
	if (test->subject)
		buffer_text(&subject, test->subject);
	else
		buffer_transcript_subject(&subject, &wrong, &right);
	buffer_visible(&mail.subject, buffer_terminated(&subject));
	reduce_status_quote(test->status, buffer_terminated(&subject));
	put_outcome(&mail, test, &wrong, &right);
	mail.check.size = 0;
	put_check(&mail.check, test, may_fail(&mail, &wrong, &right));
	return mail_finish(&mail, err);
}

struct reduce_test *shell_test_start(struct shell_test *test, bool with_report)
{
	test->test = (struct reduce_test){ run, with_report ? describe : NULL };
	return &test->test;
}
