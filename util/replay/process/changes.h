// SPDX-License-Identifier: GPL-2.0-only
/*
 * When each part of the address spaces last changed, for code that caches lookups. A cached lookup
 * holds until its own stretch of addresses changes, so a newly compiled function does not flush
 * what is known of the others. A large change gives the whole space a new version instead.
 * Only changes that can alter a frame are noted, so what is cached must be frames and not regions.
 */
#pragma once

#include "format/base/compiler.h"

#define STRETCH_BITS 7
/* Stretches share these slots, so a change may void more lookups than it has to. */
#define STRETCH_SLOTS 0x8000
/* No space has this version. Its changes are to memory that several processes may share. */
#define SHARED_VERSION 0

/* Starts zeroed. */
struct changes {
	uint32_t clock;	    /* counts the changes */
	uint32_t versions;  /* the last version that was given out */
	uint32_t shared_at; /* the clock at the last change to shared memory */
	uint32_t changed_at[STRETCH_SLOTS];
};

static inline uint32_t changes_new_version(struct changes *changes)
{
	return ++changes->versions;
}

static inline size_t changes_slot(uint32_t version, uint64_t addr)
{
	return ((addr >> STRETCH_BITS) + (uint64_t)version * 0x9e3779b1) % STRETCH_SLOTS;
}

/* Notes that [start, end) has changed in the space with this version. */
void changes_note(struct changes *changes, uint32_t *version, uint64_t start, uint64_t end);
/* The same for shared memory, in every space. */
void changes_note_shared(struct changes *changes, uint64_t start, uint64_t end);

/* Whether `addr` is as it was at `clock`, in the space with this version. */
static inline bool changes_none_since(const struct changes *changes, uint32_t version,
				      uint64_t addr, uint32_t clock)
{
	return changes->changed_at[changes_slot(version, addr)] <= clock &&
	       (likely(changes->shared_at <= clock) ||
		changes->changed_at[changes_slot(SHARED_VERSION, addr)] <= clock);
}
