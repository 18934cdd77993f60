// SPDX-License-Identifier: GPL-2.0-only
/* A thread that writes one buffer while its owner fills the next. */
#pragma once

#include "format/base/buffer.h"

struct write_behind;

/* NULL if no thread can be started. */
struct write_behind *write_behind_start(int fd);

bool write_behind_is_busy(const struct write_behind *writer);

/* Both wait for the write before, and return the errno of the first that failed, or 0. */
int write_behind_wait(struct write_behind *writer);
int write_behind_exchange(struct write_behind *writer, struct buffer *full); /* for an empty one */

/* Accepts NULL. */
void write_behind_stop(struct write_behind *writer);
