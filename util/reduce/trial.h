// SPDX-License-Identifier: GPL-2.0-only
/* One run of the user's test command. */
#pragma once

#include <stdatomic.h>

#include "format/base/error.h"

enum verdict {
	VERDICT_PASSED,
	VERDICT_FAILED,
	VERDICT_TIMED_OUT,
	VERDICT_STOPPED,
};

struct trial {
	const char *command; /* each {} becomes `path` */
	const char *path;
	const char *log_path; /* gets its standard error */
	double time_limit;
	const atomic_bool *stop;

	/* Results. */
	enum verdict verdict;
	int status; /* as a shell would give it */
	double seconds;
};

/* Whatever the command started in its process group has been killed when this returns. */
MUST_CHECK bool trial_run(struct trial *trial, struct error *err);
