// SPDX-License-Identifier: GPL-2.0-only
/*
 * The scan reads only the header of each record, so most of its time would go to mapping a file's
 * pages and giving them back. This prefetcher has all threads do that, ahead of the reader and
 * behind it.
 */
#pragma once

#include "format/io/input.h"
#include "util/system/task/workers.h"

/* Returns NULL if there are no worker threads. */
struct prefetcher *prefetcher_new(struct workers *workers);
void prefetcher_free(struct prefetcher *prefetcher); /* accepts NULL */
