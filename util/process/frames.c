// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/frames.h"

#include "format/base/table.h"
#include "format/perf/callchain.h"

/* Opening DWARF is dear, and an object with fewer frames than this may never be shown. */
#define FRAMES_WORTH_DEBUG_INFO 24
#define CACHE_BITS 16
#define CHUNK_BITS 16
#define CHUNK_SIZE (UINT32_C(1) << CHUNK_BITS)
#define FRAMES_LOOKED_AHEAD 16

/* Two fill a cache line. */
struct cached_frame {
	_Alignas(CACHE_LINE_SIZE / 2) uint64_t addr;
	uint32_t tag; /* the space's version, and whether it is a return address */
	uint32_t clock;
	uint32_t number;
};

struct frames {
	struct objects *objects;
	enum prefetch prefetch;
	struct cached_frame *cache;
	struct hash_index index;
	uint32_t count;
	struct numbers counts_by_object;
	struct numbers joined; /* by frame: its marked twin, plus 1 */
	bool has_doubts;
	struct frame *chunks[(UINT32_MAX >> CHUNK_BITS) + 1];
};

struct frames *frames_new(struct objects *objects, enum prefetch prefetch)
{
	struct frames *frames = must_calloc(1, sizeof(*frames));

	frames->objects = objects;
	frames->prefetch = prefetch;
	frames_forget_spaces(frames);
	return frames;
}

void frames_forget_spaces(struct frames *frames)
{
	free(frames->cache);
	frames->cache = must_calloc((size_t)1 << CACHE_BITS, sizeof(*frames->cache));
}

void frames_free(struct frames *frames)
{
	if (!frames)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(frames->chunks) && frames->chunks[i]; i++)
		free(frames->chunks[i]);
	free(frames->cache);
	hash_index_free(&frames->index);
	vector_free(&frames->counts_by_object);
	vector_free(&frames->joined);
	free(frames);
}

const struct frame *frame_at(const struct frames *frames, uint32_t number)
{
	return &frames->chunks[number >> CHUNK_BITS][number % CHUNK_SIZE];
}

size_t frames_count(const struct frames *frames)
{
	return frames->count;
}

const struct jit_log *frame_doubted_log(const struct frame *frame)
{
	const struct jit_code *code =
		frame->object ? object_jit_code(frame->object, frame->offset) : NULL;

	return code && jit_code_is_uncertain(code) ? jit_log_of(code) : NULL;
}

bool frames_have_doubts(const struct frames *frames)
{
	return frames->has_doubts;
}

static void note_new_frame(struct frames *frames, const struct frame *frame)
{
	frames->has_doubts |= frame_doubted_log(frame) != NULL;
	if (!frame->object || !frames->prefetch)
		return;

	uint32_t count = ++*vector_slot(&frames->counts_by_object, object_number(frame->object));

	if (count == 1 || count == FRAMES_WORTH_DEBUG_INFO)
		object_prefetch(frame->object,
				frames->prefetch == PREFETCH_DEBUG_INFO && count > 1);
}

static uint32_t intern(struct frames *frames, const struct frame *frame)
{
	uint64_t hash = XXH3_64bits_withSeed(frame, sizeof(*frame), hash_seed);
	struct hash_probe probe = hash_probe_for(hash);
	uint32_t number;

	while (hash_index_next(&frames->index, &probe, &number)) {
		if (!memcmp(frame_at(frames, number), frame, sizeof(*frame)))
			return number;
	}
	number = frames->count++;
	if (number % CHUNK_SIZE == 0)
		frames->chunks[number >> CHUNK_BITS] = must_alloc(CHUNK_SIZE * sizeof(*frame));
	frames->chunks[number >> CHUNK_BITS][number % CHUNK_SIZE] = *frame;
	hash_index_add(&frames->index, hash, number);
	note_new_frame(frames, frame);
	return number;
}

uint32_t frames_joined(struct frames *frames, uint32_t number)
{
	uint32_t *known = vector_slot(&frames->joined, number);

	if (!*known) {
		struct frame frame = *frame_at(frames, number);

		frame.is_joined = true;
		*known = 1 + intern(frames, &frame);
	}
	return *known - 1;
}

static uint32_t resolve_uncached(struct frames *frames, const struct snapshot *snapshot,
				 uint64_t addr, bool is_return, struct cached_frame *slot)
{
	uint64_t inside = lookup_addr(addr, is_return);
	struct occupant found = snapshot_find(snapshot, inside);
	struct frame frame = { addr, .is_return = is_return };

	if (found.code) {
		frame.object = objects_for_jit_code(frames->objects, found.code, &frame.offset);
		frame.offset += inside - found.code->addr;
	} else if (found.region && found.region->is_executable) {
		/* Nothing runs in data, so a broken chain's stray pointer there gets no name. */
		frame.object = found.region->object;
		frame.offset = inside - found.region->base;
	}

	uint32_t number = intern(frames, &frame);

	if (slot && !found.may_change)
		*slot = (struct cached_frame){ addr, snapshot->space->version << 1 | is_return,
					       snapshot->clock, number };
	return number;
}

static inline struct cached_frame *slot_of(const struct frames *frames, uint32_t version,
					   uint64_t addr, bool is_return)
{
	/* Both kinds of frame at an address share a cache line. */
	uint64_t pair = (addr + version) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS);

	return &frames->cache[pair ^ is_return];
}

static ALWAYS_INLINE uint32_t resolve(struct frames *frames, const struct snapshot *snapshot,
				      uint32_t version, uint64_t addr, bool is_return)
{
	struct cached_frame *slot = slot_of(frames, version, addr, is_return);

	if (likely(slot->addr == addr && slot->tag == (version << 1 | is_return) &&
		   slot->clock <= snapshot->clock &&
		   changes_none_since(snapshot->changes, version, lookup_addr(addr, is_return),
				      slot->clock)))
		return slot->number;
	return resolve_uncached(frames, snapshot, addr, is_return, slot);
}

uint32_t frames_resolve(struct frames *frames, const struct snapshot *snapshot, uint64_t addr,
			bool is_return)
{
	if (!snapshot->space)
		return resolve_uncached(frames, snapshot, addr, is_return, NULL);
	return resolve(frames, snapshot, snapshot->space->version, addr, is_return);
}

void frames_resolve_callers(struct frames *frames, const struct snapshot *snapshot,
			    struct cursor *chain, uint64_t mask, struct numbers *out)
{
	struct cursor rest = *chain, ahead = rest;
	uint64_t addr;

	if (!snapshot->space) {
		while (callchain_next(chain, &addr))
			vector_push(out, frames_resolve(frames, snapshot, addr, true));
		return;
	}

	uint32_t version = snapshot->space->version;

	/* The innermost frames are the likeliest to miss the processor's cache. Fetching their
	 * slots together makes the misses overlap. */
	for (int i = 0; i < FRAMES_LOOKED_AHEAD && ahead.left; i++)
		__builtin_prefetch(slot_of(frames, version, cursor_u64(&ahead), true));
	vector_reserve(out, out->count + rest.left / sizeof(uint64_t));

	uint32_t *next = out->items + out->count;

	while (callchain_next(&rest, &addr))
		*next++ = resolve(frames, snapshot, version, addr & mask, true);
	out->count = next - out->items;
	*chain = rest;
}
