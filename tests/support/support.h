// SPDX-License-Identifier: GPL-2.0-only
/* What the Criterion suites share. They link into one program, so suite names must differ. */
#pragma once

#include <criterion/criterion.h>

#include "format/base/buffer.h"

/* A suite whose tests each run in an empty directory of their own, which is also $TMPDIR. */
#define SCRATCH_SUITE(name) TestSuite(name, .init = scratch_enter, .fini = scratch_leave)
void scratch_enter(void);
void scratch_leave(void);

void write_file(const char *path, const void *bytes, size_t size);
struct buffer read_file(const char *path);
size_t count_entries(const char *directory);

/* For property tests: the same sequence from the same `*state` on every machine. */
uint64_t next_random(uint64_t *state);
