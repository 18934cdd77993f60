// SPDX-License-Identifier: GPL-2.0-only
/* A dump's loads, handed to the processes that they belong to as the recording's time passes. */
#pragma once

#include "util/catalog/clock.h"
#include "util/process/machine.h"

struct jit_feed {
	struct jit_log *source;
	enum jit_clock clock;
	uint32_t sequence;
	size_t next;
	uint64_t next_time;
	struct process *owner;		/* NULL once it has called exec */
	VECTOR(struct process *) heirs; /* forked from it, and so still writing to the dump */
};

void jit_feed_attach(struct machine *machine, struct process *process, struct jit_log *source);
void jit_feeds_inherit(struct process *child, const struct process *parent);
void jit_feeds_leave(struct machine *machine, struct process *process);
void jit_feeds_deliver(struct machine *machine, uint64_t time);

/* Moves the machine on to `time`, with every load up to it. */
static inline void machine_advance(struct machine *machine, uint64_t time)
{
	if (time >= machine->next_jit_time)
		jit_feeds_deliver(machine, time);
	machine->now = time;
}

/* Whether a load of this feed is meant for the process. */
__attribute__((nonnull)) bool jit_feed_serves(const struct jit_feed *feed,
					      const struct jit_code *code,
					      const struct process *process);

void machine_map_code(struct machine *machine, struct process *process, const struct jit_code *code,
		      uint64_t start, uint64_t end);
