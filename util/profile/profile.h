// SPDX-License-Identifier: GPL-2.0-only
/* Samples counted by event, thread and stack. Nothing is named until a view asks. */
#pragma once

#include "util/process/frames.h"
#include "util/session/tool.h"

/* A thread under one name. */
struct profile_thread {
	struct profile_thread_key {
		const char *comm; /* pooled; NULL if unknown */
		int32_t pid, tid;
	} key;
};

struct profile_entry {
	struct profile_key {
		uint32_t event; /* an index into the file's events */
		uint32_t thread;
		uint32_t stack;
		uint32_t stop;
		uint32_t detail; /* a number in `details` */
	} key;
	uint64_t samples;
	uint64_t period;
};

struct profile_total {
	uint64_t samples, period;
};

struct profile_moment {
	uint64_t time;
	uint64_t period;
	uint32_t entry;
};

struct batched_count {
	struct profile_key key; /* but for its stack, which is bytes of the batch's `frames` */
	uint32_t start, size;
	uint64_t time, period;
};

/* Samples whose stacks are known, for another thread to count. */
struct profile_batch {
	VECTOR(struct batched_count) counts;
	struct buffer frames;
};

/* Starts zeroed, but for the options. It is complete once its tool has finished. */
struct profile {
	struct tool tool;

	/* Options: whatever `describe` appends sets samples apart as well. */
	void (*describe)(void *context, const struct sample *sample, struct buffer *detail);
	void *context;
	bool keep_timeline;

	TABLE(struct profile_entry) entries; /* in order of first appearance */
	TABLE(struct profile_thread) threads;
	struct pool stacks, details;
	VECTOR(uint32_t) hints;		     /* into `entries`, by stack */
	VECTOR(struct profile_total) totals; /* by event; may be shorter */
	VECTOR(struct profile_moment) timeline;
	uint64_t first_time, last_time;
	struct buffer detail;
	struct profile_batch filling;
	struct task counting;
	struct profile_batch full;
};

/* The tool that fills the profile. */
struct tool *profile_tool(struct profile *profile);
void profile_free(struct profile *profile);

static inline struct stack profile_stack(const struct profile *profile,
					 const struct profile_entry *entry)
{
	const struct pooled *frames = &profile->stacks.entries.items[entry->key.stack];

	return (struct stack){ frames->bytes, frames->size / sizeof(uint32_t), entry->key.stop };
}

static inline const struct profile_thread_key *profile_thread(const struct profile *profile,
							      const struct profile_entry *entry)
{
	return &profile->threads.items[entry->key.thread].key;
}

/*
 * For a loop over the entries that looks at both ends of each stack. Getting there takes three
 * reads that depend on each other, so each is begun some entries earlier than the next.
 */
void profile_look_ahead(const struct profile *profile, const struct frames *frames,
			const struct profile_entry *entry);
