// SPDX-License-Identifier: GPL-2.0-only
/* The recorded machine's threads, processes and kernel, as the records so far describe them. */
#pragma once

#include "util/replay/process/space.h"
#include "util/symbols/object/objects.h"

struct process {
	int32_t pid;
	/* Counts from 0. Unlike a pid, a number is never reused. */
	uint32_t number;
	uint32_t execs;
	const char *comm; /* of its first thread; may be NULL */
	struct space space;
	VECTOR(struct jit_feed *) feeds; /* parallel to space.dumps */
	bool has_had_dump;		 /* unlike `feeds`, this outlasts exec */
	bool has_jit_images;
	bool has_exited; /* its first thread has exited */
	uint32_t live_threads;
};

struct thread {
	int32_t tid;
	const char *comm; /* NULL if unknown; it lasts as long as the machine */
	struct process *process;
	bool is_alive;
};

/* JIT code that appears in a process. [start, end) may cover only a part of `code`. */
struct jit_mapping {
	const struct process *process;
	const struct jit_code *code;
	uint64_t start, end;
};

typedef void jit_listener(void *context, const struct jit_mapping *mapping);

struct machine;

struct machine *machine_new(struct perf_file *file, struct objects *objects,
			    struct jit_catalog *catalog);
void machine_free(struct machine *machine); /* accepts NULL */

/* The listener hears of each load as machine_advance() comes to it. */
void machine_listen(struct machine *machine, jit_listener *listener, void *context);

/* Stops the machine from raising findings, for a pass whose findings another pass will raise. */
void machine_mute_findings(struct machine *machine);

/* Moves on to `time`, with every load up to it. */
void machine_advance(struct machine *machine, uint64_t time);
uint64_t machine_now(const struct machine *machine);

/*
 * Applies an MMAP, MMAP2, KSYMBOL, COMM, FORK or EXIT record, and ignores any other. Returns false
 * if the record is too short.
 */
MUST_CHECK bool machine_apply(struct machine *machine, const struct perf_record *record);

/* What a JIT mapping costs: about the size of its MMAP2 record. */
#define MAPPING_EFFORT 128

/*
 * Adds to the work, in bytes, that forks and JIT mappings cause. limit_effort() caps the sum by the
 * size of the input.
 */
void machine_add_effort(struct machine *machine, uint64_t effort);

/* Whether forks and JIT mappings have cost more than an input of this size may. */
bool machine_is_over_limit(struct machine *machine);

/* Returns NULL if no record has mentioned the thread. */
const struct thread *machine_find_thread(const struct machine *machine, int32_t tid);

/* These return the thread or process, and create it if no record has mentioned it yet. */
struct thread *machine_thread(struct machine *machine, int32_t pid, int32_t tid);
struct process *machine_process(struct machine *machine, int32_t pid);

/* Returns the process with this number, even if its pid was reused. NULL past the last. */
const struct process *machine_process_numbered(const struct machine *machine, size_t number);

/* The addresses that code of the process sees now, when it runs in this mode. */
struct snapshot machine_snapshot(struct machine *machine, const struct process *process,
				 enum cpumode mode);
struct task_snapshot machine_task_snapshot(struct machine *machine, const struct process *process);
