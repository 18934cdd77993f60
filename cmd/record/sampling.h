// SPDX-License-Identifier: GPL-2.0-only
/* Chooses how perf samples, from what this machine allows. */
#pragma once

#include "format/base/error.h"
#include "format/base/strings.h"

#include <sys/types.h>

struct machine_limits {
	uint64_t cpus;
	uint64_t lockable; /* bytes for all of perf's buffers */
	uint32_t highest_rate;
	bool may_sample_kernel;
};

struct sampling {
	uint32_t rate;		 /* in Hz */
	uint64_t buffer_size;	 /* for each CPU */
	bool has_largest_copies; /* of the stack */
	bool with_kernel;
	bool is_compressed;
	enum waits {
		WAITS_NONE,
		WAITS_PLAIN,  /* the stack at each context switch */
		WAITS_WAKERS, /* and who ended the wait, which takes tracepoints */
	} waits;
};

/*
 * Asks the kernel whether this user may sample `pid`, where 0 stands for a child. The error says
 * how to get that right.
 */
MUST_CHECK bool machine_limits_read(struct machine_limits *limits, pid_t pid, bool with_waits,
				    struct error *err);
/* `rate` is the user's, or 0. */
struct sampling sampling_choose(const struct machine_limits *limits, uint32_t rate, bool with_waits,
				bool has_large_frames);
/* Gives up what perf's error message complains of. False if it is nothing that can be given up. */
bool sampling_fall_back(struct sampling *sampling, const char *message);
/* Adds "record" and its options. */
void sampling_add_words(const struct sampling *sampling, struct strings *words);
