// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns a stream into an input. A short one stays in memory; a long one goes to a file with no
 * name in $TMPDIR, so that memory does not grow with it and nothing can be left behind.
 */
#pragma once

#include "format/base/buffer.h"
#include "format/io/input.h"

/* Starts zeroed. */
struct spool {
	struct buffer pending;
	uint64_t size;
	bool spilled;
	int fd;
};

MUST_CHECK bool spool_write(struct spool *spool, const void *bytes, size_t size, struct error *err);
MUST_CHECK bool spool_finish(struct spool *spool, const char *name, struct input *input,
			     struct error *err);
void spool_free(struct spool *spool);
