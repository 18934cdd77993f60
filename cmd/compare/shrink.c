// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/compare/shrink.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "cmd/compare/print.h"
#include "cmd/reduce/mail.h"
#include "format/base/escape.h"
#include "format/io/path.h"

/* A perf that takes this many seconds on a case of one sample is taken to hang. */
#define LONGEST_SMALL_RUN 20

struct kind_test {
	struct reduce_test test;
	const struct comparison *original;
	const struct example *example;
	enum kind kind;
	const struct perfs *perfs;
	struct reduce_status *status;
};

/* A comparison on a candidate, with all that it needs. */
struct rerun {
	char *recording;
	struct session_options session_options;
	struct compare_options options;
	struct diagnostics diagnostics;
	struct session *session;
	struct comparison comparison;
};

static void rerun_free(struct rerun *r)
{
	comparison_free(&r->comparison);
	session_close(r->session);
	diagnostics_free(&r->diagnostics);
	free(r->recording);
}

/* A candidate that pjit cannot open is no failure; it has no disagreements. */
static bool rerun(struct rerun *r, const struct kind_test *test, size_t perf_index,
		  const char *directory, double time_limit, struct error *err)
{
	const struct comparison *original = test->original;
	enum subject subject = kinds[test->kind].subject;
	struct error ignored;

	r->recording = path_join(directory, "perf.data");
	r->session_options = *session_options_of(original->session);
	r->session_options.opened = NULL;
	r->session_options.threads = 1;
	r->session_options.search.recording = r->recording;
	r->session_options.search.jit_dirs = (struct strings){ 0 };
	r->options = *original->options;
	r->options.perfs += perf_index;
	r->options.perf_count = 1;
	r->options.time_limit = time_limit;
	r->options.case_directory = directory;
	/* Where they do not matter, lines would only bring in addr2line, and its mishaps. */
	r->options.omits_lines = subject > SUBJECT_RUN && subject < SUBJECT_INLINING;
	r->session = session_open(&r->session_options, &r->diagnostics, &ignored);
	return !r->session || compare(&r->comparison, r->session, &r->options, err);
}

/* Offsets and sizes change as the case shrinks. */
static bool is_same_message(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "0123456789abcdefx");
		b += strspn(b, "0123456789abcdefx");
		if (*a != *b || !*a)
			return *a == *b;
	}
}

static bool is_alike(const struct seen_frame *a, const struct seen_frame *b)
{
	return a && b ? !a->name == !b->name && !a->code == !b->code : a == b;
}

static bool has_url(const struct seen_frame *frame)
{
	return frame && frame->file && starts_with(frame->file, "file://");
}

/* Checks that the fault is the same, or a case could shrink until perf merely lacks data. */
static bool is_same_fault(enum kind kind, const struct example *was, const struct comparison *now)
{
	const struct example *is = comparison_example(now, kind);
	const struct seen_frame *before = example_pjit_frame(was), *after = example_pjit_frame(is);
	enum subject subject = kinds[kind].subject;

	if (!is->is_found || (was->pjit.record && !now->samples))
		return false;
	if (subject == SUBJECT_RUN)
		return is->failure.is_inject == was->failure.is_inject &&
		       is->failure.status == was->failure.status &&
		       is_same_message(is->failure.message, was->failure.message);
	if (subject == SUBJECT_SAMPLES)
		return true;
	if (is->at.depth != was->at.depth || !is_alike(before, after) ||
	    !is_alike(example_perf_frame(was), example_perf_frame(is)))
		return false;
	if (subject == SUBJECT_LINE)
		return before->line == after->line &&
		       example_perf_frame(was)->line == example_perf_frame(is)->line;
	return kind != KIND_FILE_URL || has_url(before) == has_url(after);
}

static bool has_same_cause(const struct example *was, struct comparison *now, enum kind kind,
			   struct error *err)
{
	return !was->cause.finding ||
	       (comparison_find_causes(now, err) &&
		comparison_example(now, kind)->cause.finding == was->cause.finding);
}

/* Whether a perf read the whole recording without the fault. */
static bool is_control(const struct comparison *original, size_t perf_index, enum kind kind)
{
	const struct tally *tally = &original->tallies.items[perf_index];

	return !tally->examples[kind].is_found &&
	       tally->printed - tally->without_lines == original->samples;
}

static bool run(struct reduce_test *base, struct attempt *attempt, struct error *err)
{
	const struct kind_test *test = container_of(base, struct kind_test, test);
	const struct example *was = test->example;
	SCOPED(rerun) r = { .diagnostics = DIAGNOSTICS_INIT };
	time_t started = time(NULL);

	if (!rerun(&r, test, was->perf_index, attempt->directory, attempt->time_limit, err))
		return false;

	bool shows = is_same_fault(test->kind, was, &r.comparison) &&
		     has_same_cause(was, &r.comparison, test->kind, err);

	/* The best sign that it is still the same fault: a perf that was right stays right. */
	for (size_t i = 0; shows && i < test->original->tallies.count; i++) {
		SCOPED(rerun) other = { .diagnostics = DIAGNOSTICS_INIT };

		if (!is_control(test->original, i, test->kind))
			continue;
		if (!attempt->renew(attempt, err) ||
		    !rerun(&other, test, i, attempt->directory, attempt->time_limit, err))
			return false;
		shows = !comparison_example(&other.comparison, test->kind)->is_found;
	}
	attempt->seconds = difftime(time(NULL), started);
	attempt->verdict = shows ? VERDICT_PASSED : VERDICT_FAILED;
	if (atomic_load(attempt->stop))
		attempt->verdict = VERDICT_STOPPED;
	return true;
}

static void put_subject(struct buffer *b, const struct comparison *small,
			const struct example *example)
{
	const struct seen_frame *perf = example_perf_frame(example),
				*pjit = example_pjit_frame(example);
	enum subject subject = kinds[example->kind].subject;

	if (subject == SUBJECT_RUN) {
		example_put_side(small, example->kind, SIDE_PERF, b);
		return;
	}
	buffer_text(b, kinds[example->kind].summary);
	for (int i = 0; i < 2 && perf && pjit && subject >= SUBJECT_NAME; i++) {
		const struct seen_frame *frame = i ? pjit : perf;
		SCOPED_FREE char *text =
			subject >= SUBJECT_LINE
				? must_format("%s:%" PRIu32, path_name(frame->file ?: "??"),
					      frame->line)
				: must_format("%s%s", frame->name ?: UNKNOWN_NAME,
					      frame->is_inlined ? " (inlined)" : "");

		buffer_text(b, i ? " for " : ": ");
		buffer_visible(b, text);
	}
}

static void put_outcome(struct buffer *b, const struct kind_test *test,
			const struct comparison *small)
{
	const struct example *example = comparison_example(small, test->kind);

	buffer_printf(b, "Run:         %sperf script -F ",
		      small->has_dumps ? "perf inject -j, then " : "");
	buffer_perf_fields(b, small->fields);
	buffer_printf(b, "\nExpected:    ");
	example_put_side(small, test->kind, SIDE_PJIT, b);
	buffer_printf(b, "\nGot:         ");
	example_put_side(small, test->kind, SIDE_PERF, b);
	buffer_text(b, kinds[test->kind].subject > SUBJECT_SAMPLES || example->evidence ? "\n\n"
											: "\n");
	if (kinds[test->kind].subject > SUBJECT_SAMPLES)
		example_put_columns(example, small->options->perfs->version, b);
	example_put_evidence(example, b);
	buffer_printf(b, "\n\"Expected\" is what pjit %s makes of the same files.\n", PJIT_VERSION);
}

static bool is_in_case(const struct reduce_status *status, const char *text)
{
	vector_each(string, &status->strings.entries) {
		if (strstr(string->bytes, text))
			return true;
	}
	return false;
}

static void quote_frames(struct reduce_status *status, const struct reading *reading)
{
	vector_each(frame, &reading->frames) {
		if (frame->name && !is_in_case(status, frame->name))
			reduce_status_quote(status, frame->name);
		if (frame->file && !is_in_case(status, path_name(frame->file)))
			reduce_status_quote(status, frame->file);
	}
}

/* Both tools also get names from this machine: from its kernel, and from whole binaries. */
static void quote_example(struct reduce_status *status, const struct example *example)
{
	quote_frames(status, &example->perf);
	quote_frames(status, &example->pjit);
	reduce_status_quote(status, example->failure.message);
	if (status->outside.count && example->evidence)
		reduce_status_quote(status, example->evidence);
}

/*
 * Whether the script should accept an error exit from perf. It should if a perf without the fault
 * also refuses the recording. If there is no such perf, mail_may_be_refused() decides.
 */
static bool may_fail(const struct mail *mail, const struct comparison *original, enum kind kind)
{
	bool has_control = false;

	vector_each(tally, &original->tallies) {
		if (tally->examples[kind].is_found || tally->examples[KIND_CRASH].is_found)
			continue;
		if (tally->examples[KIND_REFUSED].is_found)
			return true;
		has_control = true;
	}
	return !has_control && mail_may_be_refused(mail, kind == KIND_CRASH || kind == KIND_HANG);
}

static bool describe(struct reduce_test *base, const struct finished_case *finished,
		     struct error *err)
{
	struct kind_test *test = container_of(base, struct kind_test, test);
	const struct comparison *original = test->original;
	enum kind kind = test->kind;
	double time_limit = original->options->time_limit;
	SCOPED_FREE bool *has_fault = must_calloc(original->tallies.count, sizeof(bool));
	SCOPED(rerun) r = { .diagnostics = DIAGNOSTICS_INIT };
	SCOPED(mail) mail = { .finished = finished,
			      .original = session_file(original->session),
			      .status = test->status,
			      .perfs = test->perfs,
			      .has_fault = has_fault,
			      .chosen = test->example->perf_index,
			      .time_limit = 3 * fmin(time_limit, LONGEST_SMALL_RUN),
			      .stop = original->options->stop };

	for (size_t i = 0; i < original->tallies.count; i++)
		has_fault[i] = original->tallies.items[i].examples[kind].is_found;
	if (kind == KIND_HANG && time_limit > LONGEST_SMALL_RUN)
		time_limit = LONGEST_SMALL_RUN;
	if (!mail_begin(&mail, err) ||
	    !rerun(&r, test, mail.chosen, finished->portable, time_limit, err) ||
	    !comparison_explain(&r.comparison, err))
		return false;

	const struct example *example = comparison_example(&r.comparison, kind);

	if (!example->is_found)
		return fail(err, "the reduced case no longer shows it");
	put_subject(&mail.subject, &r.comparison, example);
	mail.cause = example->cause.text;
	put_script_check(&mail.check, &r.comparison, kind, may_fail(&mail, original, kind));
	put_outcome(&mail.outcome, test, &r.comparison);
	quote_example(test->status, example);
	return mail_finish(&mail, err);
}

bool comparison_shrink(const struct comparison *comparison, const struct example *example,
		       const struct perfs *perfs, const char *directory,
		       struct reduce_status *status, struct error *err)
{
	enum kind kind = example->kind;
	struct kind_test test = { { run, describe }, comparison, example, kind, perfs, status };
	double time_limit = comparison->options->time_limit;
	struct reduce_options options = {
		.test = &test.test,
		.directory = directory,
		.search = &session_options_of(comparison->session)->search,
		.anonymize = true,
		.carries_binaries = true,
		.is_for_sending = true,
		.pins_unwinding = kinds[kind].subject == SUBJECT_STACK,
		.likely_sample = example->pjit.record,
		.stop = comparison->options->stop,
	};

	if (kind == KIND_HANG)
		options.time_limit =
			time_limit < LONGEST_SMALL_RUN ? time_limit : LONGEST_SMALL_RUN;
	return reduce(session_file(comparison->session), &options, status, err);
}
