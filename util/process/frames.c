// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/frames.h"

#include "format/base/table.h"
#include "format/perf/callchain.h"
#include <pthread.h>

/* Opening DWARF is slow, and an object with fewer frames than this may never be shown. */
#define FRAMES_WORTH_DEBUG_INFO 24
#define CACHE_BITS 16
/* Threads take numbers in runs, and lock only a part of the index, so that they seldom meet. */
#define NUMBERS_IN_RUN 256
#define SHARD_BITS 6
#define FRAMES_WRITTEN_AHEAD 16

/* Two fill a cache line. */
struct cached_frame {
	_Alignas(CACHE_LINE_SIZE / 2) uint64_t addr;
	uint32_t tag;	/* the space's version, and whether it is a return address */
	uint32_t clock; /* of the lookup; a later change at the address voids it */
	uint32_t number;
};

struct shard {
	pthread_mutex_t lock;
	struct hash_index index;
	char apart[CACHE_LINE_SIZE];
};

/* Where a shard's index lies. It is read without the lock, so it serves only to prefetch. */
struct shard_outline {
	const struct hash_slot *_Atomic slots;
	atomic_uint mask;
};

/* What all handles share. */
struct frame_store {
	SHELF(struct frame) all;
	SHELF(atomic_uint) counts_by_object;
	struct objects *objects;
	enum prefetch prefetch;
	atomic_bool has_doubts;
	struct shard_outline outlines[1 << SHARD_BITS];
	struct shard shards[1 << SHARD_BITS];
	atomic_uint next_run;
};

struct frame_cache {
	struct cached_frame slots[1 << CACHE_BITS];
};

/* An address that the cache lacks, between finding what is there and giving that a number. */
struct miss {
	const struct snapshot *snapshot;
	uint64_t addr;
	struct occupant found;
	uint64_t hash;
	struct cached_frame *slot; /* may be NULL */
	bool is_return;
};

struct frames {
	struct frame_store *store;
	bool is_first;
	/*
	 * The next number to give out, by `is_return`. Return addresses are few and often met, so
	 * they get runs of their own, and lie together in the arrays that the numbers index.
	 */
	uint32_t next[2];
	struct frame_cache *cache; /* NULL until it is needed */
	struct change_marks *marks;
	struct numbers joined; /* by frame: its marked twin, plus 1 */
	const struct jit_listing *last_listing;
	struct object *last_jit_object;
	VECTOR(struct miss) misses;
};

struct frames *frames_new(struct objects *objects, enum prefetch prefetch)
{
	struct frames *frames = must_alloc(sizeof(*frames));
	struct frame_store *store = must_calloc(1, sizeof(*store));

	store->objects = objects;
	store->prefetch = prefetch;
	for (size_t i = 0; i < ARRAY_SIZE(store->shards); i++)
		pthread_mutex_init(&store->shards[i].lock, NULL);
	*frames = (struct frames){ store, .is_first = true };
	return frames;
}

struct frames *frames_share(struct frames *first)
{
	struct frames *frames = must_calloc(1, sizeof(*frames));

	frames->store = first->store;
	return frames;
}

void frames_forget_spaces(struct frames *frames)
{
	free(frames->cache);
	free(frames->marks);
	frames->cache = NULL;
	frames->marks = NULL;
}

static void free_store(struct frame_store *store)
{
	for (size_t i = 0; i < ARRAY_SIZE(store->shards); i++)
		hash_index_free(&store->shards[i].index);
	shelf_free(&store->all);
	shelf_free(&store->counts_by_object);
	free(store);
}

void frames_free(struct frames *frames)
{
	if (!frames)
		return;
	if (frames->is_first)
		free_store(frames->store);
	frames_forget_spaces(frames);
	vector_free(&frames->joined);
	vector_free(&frames->misses);
	free(frames);
}

const struct frame *frame_at(const struct frames *frames, uint32_t number)
{
	return shelf_at(&frames->store->all, number);
}

size_t frames_count(const struct frames *frames)
{
	return frames->store->next_run;
}

const struct jit_log *frame_doubted_log(const struct frame *frame)
{
	const struct jit_listing *listing = frame->object ? object_listing(frame->object) : NULL;
	const struct jit_log *log = listing ? jit_log_of_listing(listing) : NULL;

	/* Other threads may still be finding out which code is reused, unless it is timeless. */
	return log && log->is_timeless && object_jit_code(frame->object, frame->offset)->is_reused
		       ? log
		       : NULL;
}

bool frames_have_doubts(const struct frames *frames)
{
	return frames->store->has_doubts;
}

static void prefetch_for(struct frame_store *store, struct object *object)
{
	atomic_uint *seen = shelf_at(&store->counts_by_object, object_number(object));
	uint32_t count = load_answer(seen) < FRAMES_WORTH_DEBUG_INFO ? ++*seen : 0;

	if (count == 1 || count == FRAMES_WORTH_DEBUG_INFO)
		object_prefetch(object, store->prefetch == PREFETCH_DEBUG_INFO && count > 1);
}

static uint32_t take_number(struct frame_store *store, uint32_t *next)
{
	if (*next % NUMBERS_IN_RUN == 0)
		*next = atomic_fetch_add(&store->next_run, NUMBERS_IN_RUN);
	if (*next >= SHELF_SIZE)
		memory_exhausted();
	return (*next)++;
}

static size_t shard_of(uint64_t hash)
{
	return hash >> (64 - SHARD_BITS);
}

static void add_to_shard(struct frame_store *store, uint64_t hash, uint32_t number)
{
	struct hash_index *index = &store->shards[shard_of(hash)].index;
	struct shard_outline *outline = &store->outlines[shard_of(hash)];

	hash_index_add(index, hash, number);
	if (index->mask != load_answer(&outline->mask)) {
		store_answer(&outline->slots, index->slots);
		store_answer(&outline->mask, index->mask);
	}
}

static uint32_t intern(struct frames *frames, const struct frame *frame, uint64_t hash)
{
	struct frame_store *store = frames->store;
	struct shard *shard = &store->shards[shard_of(hash)];
	struct hash_probe probe = hash_probe_for(hash);
	bool is_known = false;
	uint32_t number;

	pthread_mutex_lock(&shard->lock);
	while (!is_known && hash_index_next(&shard->index, &probe, &number))
		is_known = !memcmp(frame_at(frames, number), frame, sizeof(*frame));
	if (!is_known) {
		number = take_number(frames->store, &frames->next[frame->is_return]);
		*shelf_at(&store->all, number) = *frame;
		__builtin_prefetch(frame_at(frames, number) + FRAMES_WRITTEN_AHEAD, 1);
		add_to_shard(store, hash, number);
		if (frame_doubted_log(frame))
			store->has_doubts = true;
	}
	pthread_mutex_unlock(&shard->lock);
	if (!is_known && frame->object && store->prefetch)
		prefetch_for(store, frame->object);
	return number;
}

uint32_t frames_joined(struct frames *frames, uint32_t number)
{
	uint32_t *known = vector_slot(&frames->joined, number);

	if (!*known) {
		struct frame frame = *frame_at(frames, number);

		frame.is_joined = true;
		*known = 1 + intern(frames, &frame,
				    XXH3_64bits_withSeed(&frame, sizeof(frame), hash_seed));
	}
	return *known - 1;
}

static struct object *object_of_listing(struct frames *frames, const struct jit_listing *listing)
{
	if (listing != frames->last_listing)
		frames->last_jit_object = objects_for_listing(frames->store->objects, listing);
	frames->last_listing = listing;
	return frames->last_jit_object;
}

static struct miss look_up(const struct snapshot *snapshot, uint64_t addr, bool is_return,
			   struct cached_frame *slot)
{
	struct miss miss = { snapshot, addr, snapshot_find(snapshot, lookup_addr(addr, is_return)),
			     .slot = slot, .is_return = is_return };
	struct occupant *found = &miss.found;

	/* Nothing runs in data, so a broken chain's stray pointer there gets no name. */
	if (found->region && !found->region->is_executable)
		found->region = NULL;

	/* The hash reads nothing of `found->code`, which can so be fetched along with the index. */
	uint64_t key[] = { addr,
			   found->region ? (uintptr_t)found->region->object
					 : (uintptr_t)found->code,
			   (found->region ? found->region->base : 0) + is_return };

	miss.hash = XXH3_64bits_withSeed(key, sizeof(key), hash_seed);
	return miss;
}

static uint32_t settle(struct frames *frames, const struct miss *miss)
{
	uint64_t inside = lookup_addr(miss->addr, miss->is_return);
	const struct occupant *found = &miss->found;
	struct frame frame = { miss->addr, .is_return = miss->is_return };

	if (found->code) {
		frame.object = object_of_listing(frames, found->code->listing);
		frame.offset = jit_code_offset(found->code) + inside - found->code->addr;
	} else if (found->region) {
		frame.object = found->region->object;
		frame.offset = inside - found->region->base;
	}

	uint32_t number = intern(frames, &frame, miss->hash);

	if (miss->slot && !found->may_change)
		*miss->slot = (struct cached_frame){ miss->addr,
						     miss->snapshot->space->version << 1 |
							     miss->is_return,
						     miss->snapshot->clock, number };
	return number;
}

static uint32_t resolve_uncached(struct frames *frames, const struct snapshot *snapshot,
				 uint64_t addr, bool is_return, struct cached_frame *slot)
{
	struct miss miss = look_up(snapshot, addr, is_return, slot);

	return settle(frames, &miss);
}

static inline struct cached_frame *slot_of(const struct frames *frames, uint32_t version,
					   uint64_t addr, bool is_return)
{
	/* Both kinds of frame at an address share a cache line. */
	uint64_t pair = (addr + version) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS);

	return &frames->cache->slots[pair ^ is_return];
}

static ALWAYS_INLINE bool holds(const struct frames *frames, const struct cached_frame *slot,
				uint32_t version, uint64_t addr, bool is_return)
{
	return slot->addr == addr && slot->tag == (version << 1 | is_return) &&
	       change_marks_none_since(frames->marks, version, lookup_addr(addr, is_return),
				       slot->clock);
}

static ALWAYS_INLINE uint32_t resolve(struct frames *frames, const struct snapshot *snapshot,
				      uint32_t version, uint64_t addr, bool is_return)
{
	struct cached_frame *slot = slot_of(frames, version, addr, is_return);

	if (likely(holds(frames, slot, version, addr, is_return) && slot->clock <= snapshot->clock))
		return slot->number;
	return resolve_uncached(frames, snapshot, addr, is_return, slot);
}

static inline void prepare_cache(struct frames *frames, const struct snapshot *snapshot)
{
	if (unlikely(!frames->cache)) {
		frames->cache = must_calloc(1, sizeof(*frames->cache));
		frames->marks = must_calloc(1, sizeof(*frames->marks));
	}
	if (frames->marks->clock < snapshot->clock)
		change_marks_catch_up(frames->marks, snapshot->changes, snapshot->clock);
}

uint32_t frames_resolve(struct frames *frames, const struct snapshot *snapshot, uint64_t addr,
			bool is_return)
{
	if (!snapshot->space)
		return resolve_uncached(frames, snapshot, addr, is_return, NULL);
	prepare_cache(frames, snapshot);
	return resolve(frames, snapshot, snapshot->space->version, addr, is_return);
}

void frames_resolve_callers(struct frames *frames, const struct snapshot *snapshot,
			    struct cursor *chain, uint64_t mask, struct numbers *out)
{
	struct cursor rest = *chain;
	uint64_t addr;

	if (!snapshot->space) {
		while (callchain_next(chain, &addr))
			vector_push(out, frames_resolve(frames, snapshot, addr, true));
		return;
	}

	uint32_t version = snapshot->space->version;

	prepare_cache(frames, snapshot);

	vector_reserve(out, out->count + rest.left / sizeof(uint64_t));

	uint32_t *next = out->items + out->count;

	while (callchain_next(&rest, &addr))
		*next++ = resolve(frames, snapshot, version, addr & mask, true);
	out->count = next - out->items;
	*chain = rest;
}

static void fetch_for(struct frame_store *store, const struct miss *miss)
{
	struct shard_outline *outline = &store->outlines[shard_of(miss->hash)];
	uint32_t mask = load_answer(&outline->mask);

	__builtin_prefetch(miss->found.code);
	__builtin_prefetch(&store->shards[shard_of(miss->hash)], 1);
	if (mask)
		__builtin_prefetch(load_answer(&outline->slots) + (miss->hash & mask));
}

void frames_prepare(struct frames *frames, const struct coming_frames *list,
		    const struct snapshot *last, struct numbers *known)
{
	prepare_cache(frames, last);
	frames->misses.count = 0;
	vector_each(one, list)
		__builtin_prefetch(
			slot_of(frames, one->snapshot->space->version, one->addr, one->is_return));
	vector_each(one, list) {
		const struct snapshot *snapshot = one->snapshot;
		uint32_t version = snapshot->space->version;
		struct cached_frame *slot = slot_of(frames, version, one->addr, one->is_return);

		if (holds(frames, slot, version, one->addr, one->is_return)) {
			if (one->is_read)
				__builtin_prefetch(frame_at(frames, slot->number));
			vector_push(known, slot->number);
		} else if (change_marks_none_since(frames->marks, version,
						   lookup_addr(one->addr, one->is_return),
						   snapshot->clock)) {
			vector_push(&frames->misses,
				    look_up(snapshot, one->addr, one->is_return, slot));
			fetch_for(frames->store, vector_last(&frames->misses));
		}
	}
	vector_each(miss, &frames->misses) {
		if (!miss->found.may_change)
			settle(frames, miss);
	}
}
