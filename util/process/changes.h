// SPDX-License-Identifier: GPL-2.0-only
/*
 * What has changed in the address spaces, for those who cache lookups. A cached lookup holds while
 * its stretch of addresses has not changed, so a new function does not flush what is known of all
 * the others. A large change gives the address space a new version instead, which flushes all.
 */
#pragma once

#include "format/base/shelf.h"

#define CHANGE_GRAIN_BITS 7
#define CHANGE_SLOTS 0x8000
/* No space has this version. Its changes are to memory that several may share. */
#define SHARED_VERSION 0

struct jit_code;
struct space;

struct space_change {
	const struct space *space;     /* NULL if it is to shared memory */
	const struct jit_code *loaded; /* NULL if a mapping has changed */
	uint16_t first_slot, slots;
};

/* The machine's list of them. Other threads may read it up to a clock that they were told. */
struct changes {
	SHELF(struct space_change) list;
	uint32_t clock; /* counts the changes */
	uint32_t versions;
	uint32_t shared_at; /* the last change that is one for every version */
};

static inline uint32_t changes_new_version(struct changes *changes)
{
	return ++changes->versions;
}

void changes_note(struct changes *changes, struct space *space, uint64_t start, uint64_t end,
		  const struct jit_code *loaded);
void changes_note_shared(struct changes *changes, uint64_t start, uint64_t end);

/* One cache's table of when each stretch last changed. Stretches share slots. Starts zeroed. */
struct change_marks {
	uint32_t clock, shared_at;
	uint32_t changed_at[CHANGE_SLOTS];
};

void change_marks_catch_up(struct change_marks *marks, struct changes *changes, uint32_t clock);

static inline size_t changes_slot(uint32_t version, uint64_t addr)
{
	return ((addr >> CHANGE_GRAIN_BITS) + (uint64_t)version * 0x9e3779b1) % CHANGE_SLOTS;
}

static inline bool change_marks_none_since(const struct change_marks *marks, uint32_t version,
					   uint64_t addr, uint32_t clock)
{
	return marks->changed_at[changes_slot(version, addr)] <= clock &&
	       (likely(marks->shared_at <= clock) ||
		marks->changed_at[changes_slot(SHARED_VERSION, addr)] <= clock);
}
