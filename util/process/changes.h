// SPDX-License-Identifier: GPL-2.0-only
/*
 * When each stretch of addresses last changed, in a table that all processes share. A cached lookup
 * holds while it is no older than that, so a new function does not flush what is known of all the
 * others.
 */
#pragma once

#include "format/base/compiler.h"

#define CHANGE_GRAIN_BITS 7
#define CHANGE_SLOTS 0x8000

/* Starts zeroed. */
struct changes {
	uint32_t clock;
	uint32_t spaces;
	uint32_t changed_at[CHANGE_SLOTS];
};

static inline uint32_t changes_new_space(struct changes *changes)
{
	return ++changes->spaces;
}

static inline size_t changes_slot(uint32_t space, uint64_t grain)
{
	return (grain + (uint64_t)space * 0x9e3779b1) % CHANGE_SLOTS;
}

/* A large change gives the address space a new number, which voids all that is known of it. */
static inline void changes_note(struct changes *changes, uint32_t *space, uint64_t start,
				uint64_t end)
{
	uint64_t first = start >> CHANGE_GRAIN_BITS, last = (end - 1) >> CHANGE_GRAIN_BITS;

	if (last - first >= CHANGE_SLOTS / 4) {
		*space = changes_new_space(changes);
		return;
	}
	changes->clock++;
	for (uint64_t grain = first; grain <= last; grain++)
		changes->changed_at[changes_slot(*space, grain)] = changes->clock;
}

static inline bool changes_none_since(const struct changes *changes, uint32_t space, uint64_t addr,
				      uint32_t clock)
{
	return changes->changed_at[changes_slot(space, addr >> CHANGE_GRAIN_BITS)] <= clock;
}
