// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spreads jobs that do not depend on each other over all threads. The one thread that sends them
 * gets them back in the same order, and works on them itself while it has to wait.
 */
#pragma once

#include "format/base/error.h"
#include "util/task/workers.h"

struct fan_ops {
	size_t job_size; /* jobs start zeroed, and are used again and again */
	/* No two calls at a time have the same `lane`, which is below fan_lanes(). */
	void (*work)(void *context, void *job, unsigned lane);
	/* On the sender's thread. It leaves the job ready to be filled again, even if it fails. */
	bool (*collect)(void *context, void *job, struct error *err);
	void (*free)(void *job);
};

struct fan;

struct fan *fan_new(struct workers *workers, const struct fan_ops *ops, void *context);
/* Jobs that are under way are finished, but not collected. Accepts NULL. */
void fan_free(struct fan *fan);

static inline size_t fan_lanes(const struct workers *workers)
{
	return workers->threads.count + 1;
}

/* The job to fill. */
void *fan_job(struct fan *fan);
MUST_CHECK bool fan_send(struct fan *fan, struct error *err);
/* Collects all that were sent. */
MUST_CHECK bool fan_drain(struct fan *fan, struct error *err);

/* For jobs whose collecting cannot fail: sends one; or sends the last, and collects all. */
void fan_pass(struct fan *fan);
void fan_pass_last(struct fan *fan);
