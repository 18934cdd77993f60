// SPDX-License-Identifier: GPL-2.0-only
/*
 * An address space, and what lies at an address in it. Looking changes nothing, so the answer
 * depends only on the space and the time, never on which samples were looked at before.
 */
#pragma once

#include "format/base/range_map.h"
#include "util/replay/process/changes.h"
#include "util/symbols/catalog/catalog.h"
#include "util/symbols/catalog/clock.h"
#include "util/symbols/object/object.h"

/* One mapping. It never changes, so forked children can share it. */
struct region {
	struct object *object;
	uint64_t base;	/* a run-time address less this is an offset in the object */
	uint64_t since; /* code that was loaded before this time is gone from it */
	bool is_executable;
	bool is_shared;
};

/* A dump that the process writes to: its own, or one that it inherited. */
struct dump_layer {
	struct jit_log *log;
	enum jit_clock clock;
	/*
	 * Of struct jit_code: what any of its writers has loaded into memory that they share. There
	 * is one such map for them all.
	 */
	const struct range_map *shared;
	bool is_own;
	bool has_heirs; /* its owner has forked */
};

/* Where to look for a perf map. The search is made once, at the first need. */
struct perf_map_layer {
	struct map_search search;
	struct perf_map_layer *inherited; /* of the process that it was forked from, or NULL */
};

struct space {
	int32_t pid;
	uint32_t version; /* see changes.h */
	/* Changes with `regions` and with the use of a dump; `inject` keys a cache on it. */
	uint32_t layout;
	const struct object *program; /* the executable, which is never unloaded; may be NULL */
	struct range_map regions;
	/*
	 * The loaded code, as struct jit_code. It takes precedence over `regions`, so mapping its
	 * memory again hides nothing.
	 */
	struct range_map loaded;
	VECTOR(struct dump_layer) dumps;
	struct perf_map_layer *map;	/* NULL for the kernel */
	const struct region *elsewhere; /* what has the addresses that no region has, or NULL */
};

/* Cheap: the two share their memory until one of them changes. */
struct space space_copy(const struct space *space);
void space_free(struct space *space);

/* A space at a moment. It holds until the machine takes in its next record. */
struct snapshot {
	const struct space *space; /* NULL for a guest's, of which nothing is known */
	uint64_t time;
	const struct perf_file *file;
	struct jit_catalog *catalog;
	const struct changes *changes;
};

/* All that a thread sees. */
struct task_snapshot {
	struct snapshot user, kernel;
	uint32_t process, execs; /* as in struct process */
};

static inline struct snapshot snapshot_in_mode(const struct task_snapshot *task, enum cpumode mode)
{
	struct snapshot snapshot = mode == CPUMODE_KERNEL ? task->kernel : task->user;

	if (mode > CPUMODE_USER)
		snapshot.space = NULL;
	return snapshot;
}

/* What is at an address: JIT code, or else a region, or else nothing. */
struct occupant {
	const struct jit_code *code;
	const struct region *region;
	bool is_borrowed; /* the code is from a perf map, in shared memory, or still to be loaded */
	bool may_change;  /* by time alone, as a load comes near or passes */
};

/*
 * Asks the layers in this order: code that has been loaded, by the process or by one that shares
 * the memory; a load that is about to be logged; the perf map of the process, then of its
 * ancestors; the mappings.
 */
struct occupant snapshot_find(const struct snapshot *snapshot, uint64_t addr);

/* Returns the range around `addr` in which snapshot_find() gives `code` with `is_borrowed`. */
struct range snapshot_borrowed_range(const struct snapshot *snapshot, const struct jit_code *code,
				     uint64_t addr);

/*
 * In a pid namespace, a child's pid in the dump differs from that in the recording. The code could
 * then be from any heir, which is a forked process that inherited the dump.
 */
bool is_from_unknown_heir(const struct jit_log *log, const struct jit_code *code);

bool space_shares_memory_at(const struct space *space, uint64_t addr);
