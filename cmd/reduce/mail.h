// SPDX-License-Identifier: GPL-2.0-only
/*
 * The files of a bug report. report.txt is the mail. repro.sh holds the case packed, and test.sh
 * writes it field by field, in the manner of perf's own shell tests. Both end in the same check.
 */
#pragma once

#include "cmd/reduce/perfs.h"
#include "cmd/reduce/reduce.h"
#include "format/base/buffer.h"
#include "format/base/escape.h"
#include "format/base/strings.h"
#include "format/perf/file.h"

#define MAIL_REPORT "report.txt"
#define MAIL_SCRIPT "repro.sh"
#define MAIL_TEST "test.sh"

/* What test.sh says if as or ld fail. */
#define MAIL_ASSEMBLY_FAILS "binutils fail"

#define MODE_PROGRAM 0777

/* What both scripts exit with. perf's test suite takes these for passed, failed and skipped. */
enum script_status {
	SCRIPT_PERF_IS_RIGHT,
	SCRIPT_FAULT_SHOWS,
	SCRIPT_CANNOT_RUN,
};

/* Starts zeroed, but for the members of the first group. */
struct mail {
	const struct finished_case *finished;
	const struct perf_file *original;
	struct reduce_status *status;
	const struct perfs *perfs;
	const bool *has_fault; /* by perf, on the whole recording */
	size_t chosen;	       /* the perf for which the case was reduced */
	double time_limit;     /* for a run of a script */
	const atomic_bool *stop;

	/* Set by mail_begin(). */
	struct buffer packed;
	struct strings findings; /* of `pjit check` */
	bool is_damaged;

	/* The caller fills these in. */
	struct buffer subject; /* one line, without its end */
	struct buffer outcome; /* lines on what was expected, and what came */
	const char *cause;     /* may be NULL */

	/*
	 * Shell code that runs among the case's files, and exits 1 if the fault shows. It can call
	 * `perf`, `cannot REASON` if a tool is missing, and `broken REASON` if perf fails in
	 * another way.
	 */
	struct buffer check;
};

/* Packs and checks the case. This comes first, as perf adds files of its own to a case. */
MUST_CHECK bool mail_begin(struct mail *mail, struct error *err);

/* Whether a perf that refuses the case can be right, if there is no right perf to go by. */
bool mail_may_be_refused(const struct mail *mail, bool is_crash_or_hang);

/* Writes the three files, and tells `status` what each perf makes of the scripts. */
MUST_CHECK bool mail_finish(struct mail *mail, struct error *err);
void mail_free(struct mail *mail);

/* Runs a script of the result as its receiver would, and appends what it prints to `output`. */
MUST_CHECK bool mail_run(const struct mail *mail, const char *name,
			 const struct perf_environment *environment, enum script_status *status,
			 struct buffer *output, struct error *err);

MUST_CHECK bool mail_write(const char *directory, const char *name, mode_t mode,
			   const struct buffer *b, struct error *err);

/* mail_pack.c. Appends shell code that makes the files of `directory` again. */
MUST_CHECK bool mail_pack(struct buffer *b, const char *directory, struct error *err);

/* mail_script.c */
MUST_CHECK bool mail_write_script(const struct mail *mail, struct error *err);
MUST_CHECK bool mail_write_test(const struct mail *mail, struct error *err);

/* Code for a check, which calls `broken` if perf has exited with $status where it should not. */
void mail_put_status_check(struct buffer *b, bool may_fail, const char *indent);

/* A word in double quotes, as shellcheck takes a dollar sign in single quotes for a mistake. */
void mail_put_double_quoted(struct buffer *b, const char *text);

/* mail_report.c */
MUST_CHECK bool mail_write_report(const struct mail *mail, struct error *err);

/* The lines that say where the recording is from. Anonymized, they hold only perf's own words. */
void mail_put_origin(struct buffer *b, const struct perf_file *file, bool is_anonymized);
void mail_put_record_command(struct buffer *b, const struct strings *words, bool is_anonymized);

/* Each line made visible, behind four spaces. */
void mail_put_indented(struct buffer *b, const char *text);

/* Made visible, in lines that fit a mail and begin with `prefix`. */
void mail_put_paragraph(struct buffer *b, const char *prefix, const char *text);
