// SPDX-License-Identifier: GPL-2.0-only
/*
 * When each stretch of addresses last changed, in a table that all processes share. A cached lookup
 * holds while it is no older than that, so a new function does not flush what is known of all the
 * others. A large change gives the address space a new version instead, which flushes all.
 */
#pragma once

#include "format/base/compiler.h"

#define CHANGE_GRAIN_BITS 7
#define CHANGE_SLOTS 0x8000

/* No space has this version. Its changes are to memory that several may share. */
#define SHARED_VERSION 0

/* Starts zeroed. */
struct changes {
	uint32_t clock; /* counts the changes */
	uint32_t versions;
	uint32_t shared_at; /* the last change that is one for every version */
	uint32_t changed_at[CHANGE_SLOTS];
};

static inline uint32_t changes_new_version(struct changes *changes)
{
	return ++changes->versions;
}

static inline size_t changes_slot(uint32_t version, uint64_t grain)
{
	return (grain + (uint64_t)version * 0x9e3779b1) % CHANGE_SLOTS;
}

static inline void changes_note(struct changes *changes, uint32_t *version, uint64_t start,
				uint64_t end)
{
	uint64_t first = start >> CHANGE_GRAIN_BITS, last = (end - 1) >> CHANGE_GRAIN_BITS;

	if (last - first >= CHANGE_SLOTS / 4) {
		*version = changes_new_version(changes);
		return;
	}
	changes->clock++;
	for (uint64_t grain = first; grain <= last; grain++)
		changes->changed_at[changes_slot(*version, grain)] = changes->clock;
}

static inline void changes_note_shared(struct changes *changes, uint64_t start, uint64_t end)
{
	uint64_t first = start >> CHANGE_GRAIN_BITS, last = (end - 1) >> CHANGE_GRAIN_BITS;

	changes->shared_at = ++changes->clock;
	for (uint64_t grain = first; grain <= last && grain - first < CHANGE_SLOTS; grain++)
		changes->changed_at[changes_slot(SHARED_VERSION, grain)] = changes->clock;
}

static inline bool changes_none_since(const struct changes *changes, uint32_t version,
				      uint64_t addr, uint32_t clock)
{
	uint64_t grain = addr >> CHANGE_GRAIN_BITS;

	return changes->changed_at[changes_slot(version, grain)] <= clock &&
	       (likely(changes->shared_at <= clock) ||
		changes->changed_at[changes_slot(SHARED_VERSION, grain)] <= clock);
}
