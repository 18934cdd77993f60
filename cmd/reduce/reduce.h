// SPDX-License-Identifier: GPL-2.0-only
/* Shrinks a recording, with the files that it needs, for as long as a test passes on it. */
#pragma once

#include <limits.h>

#include "format/base/buffer.h"
#include "format/base/pool.h"
#include "format/perf/file.h"
#include "util/system/locate/search.h"
#include "util/system/task/trial.h"

/* For a test of the whole recording, in seconds, unless the user gives a limit. */
#define FIRST_TIME_LIMIT 600

struct reduce_size {
	uint64_t samples, records, loads, bytes;
};

/* One run of the test. */
struct attempt {
	const char *directory; /* holds the candidate, and is the test's to write in */
	const char *home;      /* an empty one to use in place of the user's, or NULL */
	double time_limit;
	const atomic_bool *stop;

	/* Empties `directory` and writes the candidate again, for a test that has changed it. */
	bool (*renew)(struct attempt *attempt, struct error *err);

	/* Results. A test passes if the fault shows. */
	enum verdict verdict;
	double seconds;
	char complaint[256]; /* why it failed, as in "exits 3 (no such file)" */
};

/* What a report is made from. */
struct finished_case {
	const char *result;	   /* the directory that gets the report */
	const char *portable;	   /* the same case with relative paths; a test may write in it */
	struct strings contents;   /* for each file, a sentence that lists its records */
	struct buffer test_inputs; /* bash code that writes those files, field by field */
	const char *test_obstacle; /* what the case needs, and that code cannot write; or NULL */
};

/* Each function returns false if it could not do its work, which ends the search. */
struct reduce_test {
	bool (*run)(struct reduce_test *test, struct attempt *attempt, struct error *err);

	/* Adds the files of a report to the result. May be NULL. */
	bool (*describe)(struct reduce_test *test, const struct finished_case *finished,
			 struct error *err);
};

struct reduce_status {
	struct reduce_size best;
	uint64_t tries, timeouts;
	char directory[PATH_MAX]; /* where the result is; "" if there is none */
	bool is_elsewhere;	  /* it is not in the directory that was asked for */
	bool is_finished;
	bool is_anonymized;
	bool is_as_stored;	/* the fault needs the original's damage or order */
	bool needs_home;	/* it fails with an empty one */
	struct strings kept;	/* what anonymizing had to leave, a phrase each */
	struct strings outside; /* files that the result needs, and does not hold */
	struct pool strings;	/* all the text in an anonymized result */
	struct pool quoted;	/* lines of its report and script that come from elsewhere */

	/* Only with a report. */
	VECTOR(int) script_statuses; /* of repro.sh, by perf */
	const char *test_obstacle;   /* what the case needs, if it has no test.sh for that reason */
	bool is_test_untried;	     /* test.sh skips itself on this machine */
};

struct reduce_options {
	struct reduce_test *test;
	const char *directory;
	const struct search *search; /* for the files of the original */
	double time_limit;	     /* in seconds a try; 0 derives it from the first */
	bool anonymize;
	bool is_unreadable;    /* the file is what reset_to_raw_bytes() has left */
	bool carries_binaries; /* excerpts of them, if the test can do with those */

	/*
	 * The test runs in the candidate's directory and sees no HOME, so paths are relative. Only
	 * a result that went through every step is written.
	 */
	bool is_for_sending;
	/*
	 * Keeps what any unwinder may need, whether or not the test does. A test for a stack that
	 * perf cuts short would otherwise pass on a case that gives perf too little to go by.
	 */
	bool pins_unwinding;
	const uint8_t *likely_sample; /* a record that may be enough by itself, or NULL */
	const atomic_bool *stop;      /* ends the search early; the best so far is written */
	void (*on_progress)(const struct reduce_status *status); /* may be NULL */
};

/*
 * `file` must not lend its records. `status` starts zeroed, and needs reduce_status_free(). After a
 * failure it may still name a directory, which then has the best result so far.
 */
MUST_CHECK bool reduce(struct perf_file *file, const struct reduce_options *options,
		       struct reduce_status *status, struct error *err);
void reduce_status_free(struct reduce_status *status);

/* Adds the lines of `text` to `quoted`. */
void reduce_status_quote(struct reduce_status *status, const char *text);

/*
 * For a thread that is about to end the process, and holds temporary_lock(). Kills the test and
 * hands over the best result so far. Returns its directory, or NULL.
 */
const char *reduce_rescue(void);

/* The recording's architecture, if it is a name that everyone knows; else NULL. */
const char *plain_machine_name(const struct perf_file *file);

/*
 * Copies the recording and its dumps into `directory`, as they are stored. The copy's markers lead
 * into `final_directory`.
 */
MUST_CHECK bool reduce_copy_whole(struct perf_file *file, const struct search *search,
				  const char *directory, const char *final_directory,
				  struct error *err);

/*
 * Makes a file that failed to open fit for reduce(). Returns false if it is not a single file with
 * the magic of a recording.
 */
bool reset_to_raw_bytes(struct perf_file *file);
