// SPDX-License-Identifier: GPL-2.0-only
/* The recorded machine's threads, processes and kernel, as the records so far describe them. */
#pragma once

#include "format/perf/file.h"
#include "util/catalog/catalog.h"
#include "util/process/changes.h"
#include "util/process/process.h"

/* A process comes to have code at [start, end), which may be only a part of it. */
struct jit_mapping {
	struct process *process;
	const struct jit_code *code;
	uint64_t start, end;
};

struct thread_slot {
	int32_t key;
	struct thread *thread;
};

struct process_slot {
	int32_t key;
	struct process *process;
};

struct machine {
	struct perf_file *file;
	struct objects *objects;
	struct jit_catalog *catalog;
	bool kernel_is_64_bit;
	/* Told of each JIT mapping before anything can use it. May be NULL. */
	void (*on_jit_mapping)(void *context, const struct jit_mapping *mapping);
	void *context;

	uint64_t now;
	TABLE(struct thread_slot) threads;
	TABLE(struct process_slot) by_pid;
	VECTOR(struct process *) processes; /* also those whose pid was reused */
	struct thread *last_thread;
	struct process kernel;	     /* its regions are modules and generated code */
	struct region kernel_region; /* every other kernel address */
	VECTOR(struct jit_feed *) feeds;
	VECTOR(struct jit_feed *) waiting; /* a heap of those with code yet to come */
	uint64_t next_jit_time;
	struct pool comms;
	struct pool id_paths;
	VECTOR(struct build_id) ids; /* by number in id_paths */
	struct arena arena;
	struct changes changes;
	uint64_t effort, most_effort; /* see limit_effort() */
};

/* Call with the first four fields set and the rest zeroed. */
void machine_start(struct machine *machine);
void machine_free(struct machine *machine);

/* Ignores records that describe no task. False if the record is too short. */
MUST_CHECK bool machine_apply(struct machine *machine, const struct perf_record *record);

/* What a JIT mapping costs: about the size of its MMAP2 record. */
#define MAPPING_EFFORT 128

/* Whether forks and JIT mappings have cost more than an input of this size may. */
bool machine_is_overworked(struct machine *machine);

/* These add what they do not know. */
struct thread *machine_thread(struct machine *machine, int32_t pid, int32_t tid);
struct process *machine_process(struct machine *machine, int32_t pid);

/* The object that a mapping shows, or NULL for a guest's. */
struct object *machine_object(struct machine *machine, const struct perf_mmap *map);

/* `process` may be &machine->kernel. */
struct location machine_locate(struct machine *machine, struct process *process, uint64_t addr);
