// SPDX-License-Identifier: GPL-2.0-only
/*
 * A frame is an address in a stack, with the object that it lay in at the time. Each distinct frame
 * gets a number, so that its unwind rule and its name are worked out once.
 */
#pragma once

#include "format/perf/callchain.h"
#include "util/replay/process/space.h"
#include "util/symbols/object/objects.h"

/* Where a frame comes from. */
enum frame_origin {
	FRAME_RECORDED,
	FRAME_JOINED,		 /* from another sample */
	FRAME_INFERRED,		 /* a missing caller that the code names */
	FRAME_INFERRED_FUNCTION, /* the same, but any of several calls in it may be the one */
	FRAME_MISSING,		 /* an unknown function that the code at `addr` has called */
	FRAME_MISSING_NATIVE,	 /* the same, and it is no JIT code */
};

struct frame {
	uint64_t addr;	       /* as recorded */
	struct object *object; /* NULL where no code is mapped */
	uint64_t offset;       /* in the object, of the address that is looked up */
	uint32_t is_return;    /* a return address, not a sampled or interrupted pc */
	uint32_t origin;       /* an enum frame_origin */
};

/* Whether the frame's address is a known place in its function. */
static inline bool frame_has_place(const struct frame *frame)
{
	return frame->origin <= FRAME_INFERRED;
}

/* The offset in the object of the frame's recorded address. */
static inline uint64_t frame_recorded_offset(const struct frame *frame)
{
	return frame->offset + (frame->addr - lookup_addr(frame->addr, frame->is_return));
}

/* The kind of memory that a frame lies in. */
enum frame_memory {
	MEMORY_WITHOUT_CODE, /* the address is not mapped, or not executable */
	MEMORY_LISTED,	     /* a dump or a perf map lists the code at the address */
	MEMORY_ANONYMOUS,
	MEMORY_OTHER,
};

/* What is loaded in the background for the objects that frames lie in. */
enum prefetch {
	PREFETCH_NOTHING,
	PREFETCH_SYMBOLS,
	PREFETCH_DEBUG_INFO,
};

/* A table of frames. Only frame_at() is for other threads than the one that reads the recording. */
struct frames;

struct frames *frames_new(struct objects *objects, enum prefetch prefetch);
void frames_free(struct frames *frames); /* accepts NULL */

/* A frame never moves, and any thread that was given its number may read it. */
const struct frame *frame_at(const struct frames *frames, uint32_t number);
size_t frames_count(const struct frames *frames);
/* This is quicker than frame_at(), as the table of kinds fits the processor's cache. */
enum frame_memory frame_memory(const struct frames *frames, uint32_t number);

/* Returns the number of the frame at `addr`, and adds that frame if it is new. */
uint32_t frames_resolve(struct frames *frames, const struct snapshot *snapshot, uint64_t addr,
			bool is_return);
/*
 * Appends the frames of the part that callchain_next_part() has found, and moves the chain past
 * that part. `mask` has the bits that count in each address after the first.
 */
void frames_resolve_chain(struct frames *frames, const struct snapshot *snapshot,
			  struct callchain *chain, uint64_t mask, struct numbers *out);

/* Has the processor fetch what it takes to resolve the first addresses of a call chain. */
void frames_prefetch(const struct frames *frames, const struct space *space, struct cursor chain);

/*
 * Returns the number of a frame that differs from this one only in its origin. Except for
 * FRAME_JOINED each call adds a frame, so the caller should remember it.
 */
uint32_t frames_with_origin(struct frames *frames, uint32_t number, enum frame_origin origin);

/* The log that may have given the frame a wrong name, or NULL; see jit_code_is_uncertain(). */
const struct jit_log *frame_uncertain_log(const struct frame *frame);
bool frames_any_uncertain(const struct frames *frames);

/* Empties the caches. Call it before a new pass, whose spaces reuse the versions of the last. */
void frames_forget_spaces(struct frames *frames);
