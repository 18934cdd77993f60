// SPDX-License-Identifier: GPL-2.0-only
/* Frames as small integers. Everything that is worked out for a frame is worked out once. */
#pragma once

#include "util/process/machine.h"

enum frame_flag {
	FRAME_RETURN = 1 << 0, /* a return address, not a sampled or interrupted pc */
	FRAME_JIT = 1 << 1,    /* `owner` is a struct jit_code, else a struct region or NULL */
};

struct frame {
	struct frame_key {
		uint64_t addr; /* as recorded */
		const void *owner;
		uintptr_t flags;
	} key;
};

/*
 * Where a frame's symbol, line, inlined frames and unwind rule are looked up. A return address
 * belongs to whatever follows the call, which may be another line or another function.
 */
static inline uint64_t lookup_addr(uint64_t addr, bool is_return)
{
	return addr - is_return;
}

static inline uint64_t frame_lookup_addr(const struct frame *frame)
{
	return lookup_addr(frame->key.addr, frame->key.flags & FRAME_RETURN);
}

static inline const struct jit_code *frame_code(const struct frame *frame)
{
	return frame->key.flags & FRAME_JIT ? frame->key.owner : NULL;
}

static inline const struct region *frame_region(const struct frame *frame)
{
	return frame->key.flags & FRAME_JIT ? NULL : frame->key.owner;
}

/* NULL in JIT code and where nothing is mapped. */
static inline struct object *frame_object(const struct frame *frame)
{
	return frame_region(frame) ? frame_region(frame)->object : NULL;
}

/* The lookup address as its object's ELF file has it. False if it has no such address. */
static inline bool frame_elf_addr(const struct frame *frame, uint64_t *elf_addr)
{
	const struct region *region = frame_region(frame);

	return region &&
	       object_elf_addr(region->object, frame_lookup_addr(frame) - region->base, elf_addr);
}

/* What is loaded in the background for the objects that frames lie in. */
enum prefetch {
	PREFETCH_NOTHING,
	PREFETCH_SYMBOLS,
	PREFETCH_DEBUG_INFO,
};

#define FRAME_CACHE_BITS 16

/* Two fill a cache line. */
struct cached_frame {
	_Alignas(CACHE_LINE_SIZE / 2) uint64_t addr;
	uint32_t tag; /* the address space, and whether it is a return address */
	uint32_t clock;
	uint32_t number;
};

struct frames {
	struct machine *machine;
	enum prefetch prefetch;
	TABLE(struct frame) all;
	VECTOR(uint32_t) counts_by_object;
	bool any_uncertain;
	struct cached_frame *cache;
};

void frames_init(struct frames *frames, struct machine *machine, enum prefetch prefetch);

/* Valid until the next frame is added. */
static inline const struct frame *frame_at(const struct frames *frames, uint32_t number)
{
	return &frames->all.items[number];
}

uint32_t frames_intern(struct frames *frames, struct location location, uint64_t addr,
		       bool is_return);
uint32_t frames_resolve_uncached(struct frames *frames, struct process *process, uint64_t addr,
				 bool is_return, struct cached_frame *slot);

static inline struct cached_frame *frames_slot(struct frames *frames, const struct process *process,
					       uint64_t addr, bool is_return)
{
	/* Both kinds of frame at an address share a cache line. */
	uint64_t pair =
		(addr + process->space) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - FRAME_CACHE_BITS);

	return &frames->cache[pair ^ is_return];
}

/* The frame that an address in this process is now. */
static inline uint32_t frames_resolve(struct frames *frames, struct process *process, uint64_t addr,
				      bool is_return)
{
	uint32_t tag = process->space << 1 | is_return;
	struct cached_frame *slot = frames_slot(frames, process, addr, is_return);

	if (likely(slot->addr == addr && slot->tag == tag &&
		   changes_none_since(&frames->machine->changes, process->space,
				      lookup_addr(addr, is_return), slot->clock)))
		return slot->number;
	return frames_resolve_uncached(frames, process, addr, is_return, slot);
}

/* Reads code at a run-time address in the frame's function or object. Returns how much there is. */
size_t frame_read_code(const struct frame *frame, uint64_t addr, void *bytes, size_t size);

bool frame_is_uncertain(const struct frame *frame);
void frames_free(struct frames *frames);
