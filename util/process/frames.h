// SPDX-License-Identifier: GPL-2.0-only
/*
 * Frames as small integers, so that whatever is worked out for one is worked out once. Each thread
 * has its own handle on them. Which number a frame gets depends on which thread comes first, so no
 * output may follow the order of those numbers.
 */
#pragma once

#include "util/object/objects.h"
#include "util/process/changes.h"
#include "util/process/space.h"

struct frame {
	uint64_t addr;	       /* as recorded */
	struct object *object; /* NULL where no code is mapped */
	uint64_t offset;       /* in the object, of the address that is looked up */
	uint32_t is_return;    /* a return address, not a sampled or interrupted pc */
	uint32_t is_joined;    /* it was taken from another sample */
};

/* The offset in the object of the frame's recorded address. */
static inline uint64_t frame_recorded_offset(const struct frame *frame)
{
	return frame->offset + (frame->addr - lookup_addr(frame->addr, frame->is_return));
}

/* What is loaded in the background for the objects that frames lie in. */
enum prefetch {
	PREFETCH_NOTHING,
	PREFETCH_SYMBOLS,
	PREFETCH_DEBUG_INFO,
};

struct frames;

struct frames *frames_new(struct objects *objects, enum prefetch prefetch);
/* A handle for another thread. It is freed before the first. */
struct frames *frames_share(struct frames *first);
void frames_free(struct frames *frames); /* accepts NULL */

/* A frame never moves, and any thread that was given its number may read it. */
const struct frame *frame_at(const struct frames *frames, uint32_t number);

/* Every number is below this. One that is unused has a frame without an object. */
size_t frames_count(const struct frames *frames);

uint32_t frames_resolve(struct frames *frames, const struct snapshot *snapshot, uint64_t addr,
			bool is_return);

/*
 * Appends the frames of a call chain's return addresses, up to the end of its part; see
 * callchain_next(). Only the bits in `mask` count. Most of a pass's time is spent here.
 */
void frames_resolve_callers(struct frames *frames, const struct snapshot *snapshot,
			    struct cursor *chain, uint64_t mask, struct numbers *out);

/* An address that is about to be resolved. Its snapshot has a space, and may lack the last loads.
 */
struct coming_frame {
	const struct snapshot *snapshot;
	uint64_t addr;
	bool is_return;
	bool is_read; /* frame_at() will be asked for it */
};

struct coming_frames {
	struct coming_frame *items;
	size_t count, capacity;
};

/*
 * Resolving an address can wait for memory four times in a row. This fills the cache for many at
 * once, so that their waits overlap. It leaves out those that have changed by the time of `last`,
 * and appends the numbers of those that the cache had already.
 */
void frames_prepare(struct frames *frames, const struct coming_frames *list,
		    const struct snapshot *last, struct numbers *known);

/* The same frame, marked as taken from another sample. */
uint32_t frames_joined(struct frames *frames, uint32_t number);

/* The log that may have given the frame a wrong name, or NULL; see jit_code_is_uncertain(). */
const struct jit_log *frame_doubted_log(const struct frame *frame);
bool frames_have_doubts(const struct frames *frames);

/* Before the handle resolves snapshots of another machine. */
void frames_forget_spaces(struct frames *frames);
