// SPDX-License-Identifier: GPL-2.0-only
/*
 * Mapping a file's pages and giving them back costs more than reading a header from each. This
 * pager has all threads do that, ahead of the reader and behind it.
 */
#pragma once

#include "format/io/input.h"
#include "util/task/workers.h"

/* NULL if there is no other thread. */
struct pager *pager_new(struct workers *workers);
void pager_free(struct pager *pager); /* accepts NULL */
