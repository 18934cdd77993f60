// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the snapshots of a run of samples for another thread, while the machine moves on. A space
 * is copied only when its mappings have changed. Loads of JIT code, which can come with every
 * sample, are noted instead, and the other thread lays them over the copy as it gets to them.
 */
#pragma once

#include "format/base/table.h"
#include "util/process/space.h"

/* Starts zeroed. */
struct freezer {
	struct snapshot model; /* has what all snapshots share */
	VECTOR(struct frozen_space) spaces;
	TABLE(struct live_space {
		const struct space *key;
		uint32_t frozen; /* its last copy, plus 1 */
	}) live;
	uint32_t last_user, last_kernel; /* likewise */
	VECTOR(struct noted_load) loads;
	size_t loads_laid;
};

struct freezer_ticket {
	uint64_t time;
	uint32_t user, kernel, loads, clock, process, execs;
};

/* On the machine's thread.  */
struct freezer_ticket freezer_keep(struct freezer *freezer, const struct task_snapshot *snapshot);

/* On any one thread, in the order of the tickets. Valid until the next call. */
struct task_snapshot freezer_thaw(struct freezer *freezer, const struct freezer_ticket *ticket);

/* The user's space of a later ticket, with the time and the loads of the last one thawed. */
struct snapshot freezer_peek(const struct freezer *freezer, const struct freezer_ticket *ticket,
			     const struct freezer_ticket *thawed);
/* On the machine's thread again, which alone may copy and free spaces. */
void freezer_clear(struct freezer *freezer);
void freezer_free(struct freezer *freezer);
