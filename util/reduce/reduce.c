// SPDX-License-Identifier: GPL-2.0-only
/* The search: delta debugging over one kind of item after another, until nothing more can go. */
#include "util/reduce/reduce.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>

#include "format/io/path.h"
#include "format/io/temporary.h"
#include "util/reduce/case.h"
#include "util/reduce/trial.h"

/* In seconds, unless the user gives a limit. Later tries get a multiple of what the first took. */
#define FIRST_TIME_LIMIT 600
#define LEAST_TIME_LIMIT 10
#define TIME_LIMIT_FACTOR 10

struct reducer {
	struct reduce_case c;
	const struct reduce_options *options;
	struct reduce_status *status;
	struct error *err;
	bool has_failed;

	char *scratch_prefix;
	double time_limit;
	struct trial last;
	char last_words[200]; /* of the last try's standard error */

	bool loads_follow_samples;
	VECTOR(bool) was_dropped; /* in the best candidate */
	uint64_t successes;
};

static void reducer_free(struct reducer *r)
{
	reduce_case_free(&r->c);
	free(r->scratch_prefix);
	vector_free(&r->was_dropped);
}

static bool is_over(const struct reducer *r)
{
	return r->has_failed || atomic_load(r->options->stop);
}

static void keep_last_words(struct reducer *r, const char *log_path)
{
	SCOPED(input) log = { 0 };
	struct error ignored;

	r->last_words[0] = 0;
	if (!input_open(&log, log_path, &ignored))
		return;
	for (struct cursor rest =
		     cursor_from(input_cursor(&log, false), log.size - min_u64(log.size, 4096));
	     rest.left;) {
		struct cursor line = cursor_line(&rest);

		if (line.left)
			snprintf(r->last_words, sizeof(r->last_words), " (%.*s)",
				 (int)min_u64(line.left, sizeof(r->last_words) - 4), line.data);
	}
}

/* A fresh directory each time, as a test may leave files beside the candidate. */
static bool run_test(struct reducer *r, struct reduce_size *size)
{
	char *directory = temporary_directory(r->scratch_prefix, r->err);

	r->has_failed = !directory;
	if (!directory)
		return false;

	SCOPED_FREE char *path = path_join(directory, "perf.data");
	SCOPED_FREE char *log_path = path_join(directory, ".stderr");

	r->last = (struct trial){ .command = r->options->command,
				  .path = path,
				  .log_path = log_path,
				  .time_limit = r->time_limit,
				  .stop = r->options->stop };
	r->has_failed = !case_write(&r->c, directory, directory, size, r->err) ||
			!trial_run(&r->last, r->err);
	if (!r->successes)
		keep_last_words(r, log_path);
	temporary_remove(directory);
	r->status->tries++;
	r->status->timeouts += r->last.verdict == VERDICT_TIMED_OUT;
	return !r->has_failed && r->last.verdict == VERDICT_PASSED;
}

/* Makes the items as they now stand the best candidate, or puts them back as they were. */
static bool try_candidate(struct reducer *r)
{
	struct reduce_size size;

	if (r->loads_follow_samples)
		case_drop_unsampled_loads(&r->c);

	bool passed = run_test(r, &size);

	for (size_t i = 0; i < r->c.items.count; i++) {
		bool *was = vector_slot(&r->was_dropped, i), *is = &r->c.items.items[i].is_dropped;

		*was = *is = passed ? *is : *was;
	}
	if (!passed)
		return false;
	r->status->best = size;
	r->successes++;
	if (r->options->on_progress)
		r->options->on_progress(r->status);
	return true;
}

/* Tries to do without all items of a kind, then each half, each quarter and so on. */
static void reduce_kind(struct reducer *r, enum item_kind kind)
{
	VECTOR(size_t) left = { 0 };

	for (size_t i = 0; i < r->c.items.count; i++) {
		if (r->c.items.items[i].kind == kind && case_has(&r->c, i))
			vector_push(&left, i);
	}
	for (size_t chunk = left.count, all = left.count; chunk && !is_over(r);) {
		size_t kept = 0;

		for (size_t at = 0; at < left.count && !is_over(r); at += chunk) {
			size_t count = min_u64(chunk, left.count - at);
			/* Dropping all that is left was the first thing tried. */
			bool is_known = chunk < all && !kept && at + count == left.count;

			for (size_t i = at; !is_known && i < at + count; i++)
				r->c.items.items[left.items[i]].is_dropped = true;
			if (!is_known && try_candidate(r))
				continue;
			memmove(left.items + kept, left.items + at, count * sizeof(*left.items));
			kept += count;
		}
		left.count = kept;
		chunk = min_u64(chunk, kept) > 1 ? (min_u64(chunk, kept) + 1) / 2
						 : chunk > 1 && kept > 1;
	}
	vector_free(&left);
}

static void reduce_kinds(struct reducer *r, enum item_kind first, enum item_kind end)
{
	for (uint64_t before = 0; before != r->successes && !is_over(r);) {
		before = r->successes;
		for (enum item_kind kind = first; kind < end; kind++)
			reduce_kind(r, kind);
	}
}

static bool explain_first_failure(const struct reducer *r)
{
	if (r->last.verdict == VERDICT_STOPPED)
		return fail(r->err, "interrupted before the first try ended; nothing is written");
	if (r->last.verdict == VERDICT_TIMED_OUT)
		return fail(r->err,
			    "the test takes over %g s on the whole recording; raise --timeout",
			    r->time_limit);
	return fail(
		r->err,
		"the test exits %d on a whole copy of the recording%s; it must exit 0 where the "
		"fault shows, and the copy is sound and in time order",
		r->last.status, r->last_words);
}

/* Plain records are easier to read, but the fault may be in the handling of compressed ones. */
static bool try_whole(struct reducer *r)
{
	const struct perf_file *file = r->c.file;

	vector_each(item, &r->c.items)
		vector_push(&r->was_dropped, item->is_dropped);
	r->time_limit = r->options->time_limit ?: FIRST_TIME_LIMIT;
	if (!try_candidate(r) && !is_over(r) && file->features[FEATURE_COMPRESSED].present) {
		r->c.is_compressed = true;
		try_candidate(r);
	}
	if (!r->successes)
		return !r->has_failed && explain_first_failure(r);
	r->time_limit =
		r->options->time_limit ?: LEAST_TIME_LIMIT + TIME_LIMIT_FACTOR * r->last.seconds;
	return true;
}

static void shrink(struct reducer *r)
{
	/* Each load costs some tests a file, so they shrink along with the samples if they can. */
	r->loads_follow_samples = r->status->best.loads;
	if (r->loads_follow_samples)
		r->loads_follow_samples = try_candidate(r);
	reduce_kind(r, ITEM_SAMPLE);
	r->loads_follow_samples = false;
	reduce_kinds(r, 0, ITEM_FIRST_SECRET);
}

static bool anonymize(struct reducer *r)
{
	/* This try has every secret, and makes them items. Only their padding changes. */
	r->c.hides_secrets = true;
	if (!try_candidate(r)) {
		r->c.hides_secrets = false;
		if (!is_over(r))
			vector_push(
				&r->status->kept,
				must_strdup(
					"everything: the test fails once names are written anew"));
		return false;
	}
	reduce_kinds(r, ITEM_FIRST_SECRET, ITEM_KIND_END);
	if (!is_over(r))
		case_list_kept(&r->c, r->status);
	return !is_over(r);
}

static bool check_directory(const char *path, struct error *err)
{
	DIR *directory = opendir(path);
	size_t entries = 0;

	if (!directory)
		return errno == ENOENT || fail_errno(err, path, "use as the output directory");
	while (readdir(directory))
		entries++;
	closedir(directory);
	return entries <= 2 || fail_at(err, FINDING_NONE, whole_file(path),
				       "is not empty; name a new directory with -o");
}

static char *absolute_directory(const char *path, struct error *err)
{
	SCOPED_FREE char *bare = path_without_end_slashes(path);
	char *absolute = realpath(bare, NULL) ?: path_absolute(bare);

	if (!absolute)
		fail_errno(err, path, "create");
	return absolute;
}

static bool search_into(struct reducer *r, const char *staging, const char *directory)
{
	SCOPED_FREE char *root = absolute_directory(temporary_root(), r->err);

	if (!root)
		return false;
	r->scratch_prefix = path_join(root, "pjit");
	case_load(&r->c, r->options->search);
	if (!try_whole(r))
		return false;
	shrink(r);
	if (r->options->anonymize && !is_over(r))
		r->status->is_anonymized = anonymize(r);
	r->status->is_finished = !is_over(r);
	if (r->has_failed || !case_write(&r->c, staging, directory, &r->status->best, r->err))
		return false;
	return !rename(staging, directory) || fail_errno(r->err, directory, "create");
}

bool reduce(struct perf_file *file, const struct reduce_options *options,
	    struct reduce_status *status, struct error *err)
{
	SCOPED(reducer) r = { .c.file = file, .options = options, .status = status, .err = err };
	SCOPED_FREE char *directory = absolute_directory(options->directory, err);

	if (!directory || !check_directory(directory, err))
		return false;

	/* Made first, so that a place that cannot be written costs no search. */
	char *staging = temporary_directory(directory, err);
	bool ok = staging && search_into(&r, staging, directory);

	temporary_remove(staging);
	return ok;
}

void reduce_status_free(struct reduce_status *status)
{
	vector_each(phrase, &status->kept)
		free(*phrase);
	vector_free(&status->kept);
}
