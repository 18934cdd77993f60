// SPDX-License-Identifier: GPL-2.0-only
/* The inside of a machine, for the files of this folder. */
#pragma once

#include "format/base/pool.h"
#include "format/base/table.h"
#include "util/replay/process/changes.h"
#include "util/replay/process/machine.h"

/* A dump whose loads are handed to their processes as the recording's time passes. */
struct jit_feed {
	struct jit_log *log;
	enum jit_clock clock;
	uint32_t sequence;
	size_t next;
	uint64_t next_time;
	/* Gives back the dump's pages behind the present load, as old code is seldom read. */
	struct window window;
	struct range_map shared; /* see struct dump_layer */
	struct process *owner;	 /* NULL once it has called exec, or is gone */
	/* The processes that were forked from the owner, and so still write to the dump. */
	VECTOR(struct process *) heirs;
};

struct thread_slot {
	int32_t key;
	struct thread *thread;
};

struct process_slot {
	int32_t key;
	struct process *process;
};

struct death {
	struct process *process;
	uint64_t time;
};

struct machine {
	struct perf_file *file;
	struct objects *objects;
	struct jit_catalog *catalog;
	jit_listener *listener; /* may be NULL */
	void *context;

	uint64_t now;
	bool mutes_findings;
	TABLE(struct thread_slot) threads;
	TABLE(struct process_slot) by_pid;
	VECTOR(struct process *) processes;
	struct thread *last_thread;
	VECTOR(struct death) deaths; /* in order of time */
	size_t buried;
	bool keeps_the_dead;
	struct space kernel;	     /* its regions are modules and generated code */
	struct region kernel_region; /* every other kernel address */
	VECTOR(struct jit_feed *) feeds;
	VECTOR(struct jit_feed *) waiting; /* a heap of those with code yet to come */
	struct pool comms;
	struct arena arena;
	struct changes changes;
	uint64_t effort, most_effort;
};

/* machine.c. Gives the space a new search for its perf map. */
void machine_reset_perf_map(struct machine *machine, struct space *space,
			    const struct jit_log *dump, struct perf_map_layer *inherited);

/* Frees the memory of processes that ended well before `time`. */
void machine_free_exited(struct machine *machine, uint64_t time);

/* mapping.c */
MUST_CHECK bool machine_apply_mmap(struct machine *machine, const struct perf_record *record);
MUST_CHECK bool machine_apply_ksymbol(struct machine *machine, const struct perf_record *record);

/* feed.c */
void jit_feed_attach(struct machine *machine, struct process *process, struct jit_log *log);
void jit_feeds_inherit(struct machine *machine, struct process *child, struct process *parent);
void jit_feeds_leave(struct machine *machine, struct process *process);
