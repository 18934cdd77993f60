// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/process/frames.h"

#include "format/base/stable_array.h"
#include "format/base/table.h"
#include "util/model/stack/tree.h"
#include "util/replay/process/changes.h"

/* Opening DWARF is slow, and an object with fewer frames than this may never be shown. */
#define FRAMES_WORTH_DEBUG_INFO 24
#define CACHE_BITS 16
#define PREFETCHED_ADDRESSES 12

struct cached_frame {
	uint64_t addr;
	uint32_t tag;	/* the space's version, and whether it is a return address */
	uint32_t clock; /* of the lookup; a later change at the address voids it */
	uint32_t number;
};

/* A thread's last call chain. Its next one mostly has the same outer part. */
struct last_chain {
	FRONT_VECTOR(uint64_t) addresses; /* in the recording's byte order */
	FRONT_VECTOR(uint32_t) frames;
	uint64_t mask;
	/* Where and when `frames` were looked up. `version` is 0 if they must not be reused. */
	uint32_t version, clock;
};

/* An address of a chain that the cache does not have. */
struct miss {
	uint64_t addr;
	uint32_t *number; /* where its frame belongs */
	bool is_return;
	struct occupant found;
};

struct first_frame {
	uint32_t number; /* plus 1 */
	uint32_t offset; /* in the code */
};

struct object_frames {
	uint32_t count;
	/*
	 * Most JIT functions get few frames. The first sampled address and the first return address
	 * in each are listed here, and so need no slot in the large hash index.
	 */
	VECTOR(struct first_frame) first_in_code;
};

struct frames {
	STABLE_ARRAY(struct frame) all;
	char apart[CACHE_LINE_SIZE]; /* other threads read `all` while the rest is written */
	VECTOR(uint8_t) memories;    /* by frame: an enum frame_memory */
	struct hash_index index;
	struct objects *objects;
	enum prefetch prefetch;
	VECTOR(struct object_frames) by_object;
	bool has_uncertain;
	/* The dump or perf map of the last JIT frame, and that listing's array of codes. */
	struct object *last_jit_object;
	uintptr_t last_codes;
	size_t last_code_count;

	struct cached_frame *cache;
	struct last_chain last_chains[THREAD_SLOTS];
	VECTOR(struct miss) misses;
};

struct frames *frames_new(struct objects *objects, enum prefetch prefetch)
{
	struct frames *frames = must_calloc(1, sizeof(*frames));

	frames->objects = objects;
	frames->prefetch = prefetch;
	return frames;
}

void frames_forget_spaces(struct frames *frames)
{
	free(frames->cache);
	frames->cache = NULL;
	for (size_t i = 0; i < THREAD_SLOTS; i++) {
		front_vector_free(&frames->last_chains[i].addresses);
		front_vector_free(&frames->last_chains[i].frames);
	}
}

void frames_free(struct frames *frames)
{
	if (!frames)
		return;
	frames_forget_spaces(frames);
	stable_array_free(&frames->all);
	vector_free(&frames->memories);
	vector_free(&frames->misses);
	hash_index_free(&frames->index);
	vector_each(object, &frames->by_object)
		vector_free(&object->first_in_code);
	vector_free(&frames->by_object);
	free(frames);
}

const struct frame *frame_at(const struct frames *frames, uint32_t number)
{
	return stable_array_at(&((struct frames *)frames)->all, number);
}

size_t frames_count(const struct frames *frames)
{
	return frames->memories.count;
}

enum frame_memory frame_memory(const struct frames *frames, uint32_t number)
{
	return frames->memories.items[number];
}

const struct jit_log *frame_uncertain_log(const struct frame *frame)
{
	const struct jit_listing *listing = frame->object ? object_listing(frame->object) : NULL;
	const struct jit_log *log = listing ? jit_log_of_listing(listing) : NULL;

	return log && log->lacks_load_times &&
			       object_jit_code(frame->object, frame->offset)->is_reused
		       ? log
		       : NULL;
}

bool frames_any_uncertain(const struct frames *frames)
{
	return frames->has_uncertain;
}

static void prefetch_object(struct frames *frames, struct object *object)
{
	uint32_t count = ++vector_slot(&frames->by_object, object_number(object))->count;

	if (count == 1 || count == FRAMES_WORTH_DEBUG_INFO)
		object_prefetch(object, frames->prefetch == PREFETCH_DEBUG_INFO && count > 1);
}

static enum frame_memory memory_of(const struct object *object)
{
	if (!object)
		return MEMORY_WITHOUT_CODE;
	if (object_listing(object))
		return MEMORY_LISTED;
	return object_traits(object)->is_anonymous ? MEMORY_ANONYMOUS : MEMORY_OTHER;
}

static uint32_t add_frame(struct frames *frames, const struct frame *frame)
{
	uint32_t number = frames_count(frames);

	if (number == STABLE_ARRAY_LIMIT)
		memory_exhausted();
	*stable_array_at(&frames->all, number) = *frame;
	vector_push(&frames->memories, memory_of(frame->object));
	frames->has_uncertain |= frame_uncertain_log(frame) != NULL;
	if (frame->object && frames->prefetch)
		prefetch_object(frames, frame->object);
	return number;
}

static uint32_t intern(struct frames *frames, const struct frame *frame)
{
	uint64_t hash = XXH3_64bits_withSeed(frame, sizeof(*frame), hash_seed);
	struct hash_probe probe = hash_probe_for(hash);

	for (uint32_t number; hash_index_next(&frames->index, &probe, &number);) {
		if (!memcmp(frame_at(frames, number), frame, sizeof(*frame)))
			return number;
	}
	hash_index_add(&frames->index, hash, frames_count(frames));
	return add_frame(frames, frame);
}

static uint32_t intern_jit(struct frames *frames, const struct frame *frame, size_t code_index)
{
	struct object_frames *known = vector_slot(&frames->by_object, object_number(frame->object));
	struct first_frame *first =
		vector_slot(&known->first_in_code, 2 * code_index + frame->is_return);

	if (!first->number)
		*first = (struct first_frame){ 1 + add_frame(frames, frame), frame->offset };
	return first->offset == (uint32_t)frame->offset ? first->number - 1 : intern(frames, frame);
}

uint32_t frames_with_origin(struct frames *frames, uint32_t number, enum frame_origin origin)
{
	struct frame frame = *frame_at(frames, number);

	frame.origin = origin;
	return origin == FRAME_JOINED ? intern(frames, &frame) : add_frame(frames, &frame);
}

/*
 * Returns the number of the frame at `inside` in `code`. The struct jit_code is seldom in the
 * processor's cache. So the index of `code` comes from the pointer alone, and intern_jit() can read
 * `first_in_code` while the struct is still being fetched.
 */
static uint32_t resolve_in_code(struct frames *frames, struct frame *frame,
				const struct jit_code *code, uint64_t inside)
{
	size_t index = ((uintptr_t)code - frames->last_codes) / sizeof(*code);

	if (unlikely(index >= frames->last_code_count)) {
		index = code - code->listing->codes.items;
		frames->last_jit_object = objects_for_listing(frames->objects, code->listing);
		frames->last_codes = (uintptr_t)code->listing->codes.items;
		frames->last_code_count = code->listing->codes.count;
	}
	frame->object = frames->last_jit_object;
	frame->offset = jit_code_offset(code) + inside - code->addr;
	/* The search for a missing caller reads a sampled function's code and name next. */
	if (!frame->is_return && code->bytes) {
		__builtin_prefetch(code->bytes);
		__builtin_prefetch(code->bytes + (uint32_t)frame->offset);
		__builtin_prefetch(code->name);
	}
	return intern_jit(frames, frame, index);
}

static inline struct cached_frame *slot_of(const struct frames *frames, uint32_t version,
					   uint64_t addr, bool is_return)
{
	return &frames->cache[slot_for_key(addr + version, CACHE_BITS) ^ is_return];
}

/* Returns the number of the frame at `addr`, and caches it unless `found.may_change`. */
static uint32_t resolve_uncached(struct frames *frames, const struct snapshot *snapshot,
				 uint64_t addr, bool is_return, struct occupant found)
{
	uint64_t inside = lookup_addr(addr, is_return);
	struct frame frame = { addr, .is_return = is_return };

	if (found.region && found.region->is_executable) {
		/* Nothing runs in data, so a broken chain's stray pointer there gets no object. */
		frame.object = found.region->object;
		frame.offset = inside - found.region->base;
	}

	uint32_t number = found.code ? resolve_in_code(frames, &frame, found.code, inside)
				     : intern(frames, &frame);

	if (snapshot->space && !found.may_change)
		*slot_of(frames, snapshot->space->version, addr, is_return) =
			(struct cached_frame){ addr, snapshot->space->version << 1 | is_return,
					       snapshot->changes->clock, number };
	return number;
}

/* Returns whether the cache has the frame. If not, `number` gets any value. */
static ALWAYS_INLINE bool find_cached(const struct frames *frames, const struct changes *changes,
				      uint32_t version, uint64_t addr, bool is_return,
				      uint32_t *number)
{
	struct cached_frame slot = *slot_of(frames, version, addr, is_return);

	*number = slot.number;
	return slot.addr == addr && slot.tag == (version << 1 | is_return) &&
	       changes_none_since(changes, version, lookup_addr(addr, is_return), slot.clock);
}

static inline void make_cache(struct frames *frames)
{
	if (unlikely(!frames->cache))
		frames->cache = must_calloc(1 << CACHE_BITS, sizeof(*frames->cache));
}

uint32_t frames_resolve(struct frames *frames, const struct snapshot *snapshot, uint64_t addr,
			bool is_return)
{
	uint32_t number;

	make_cache(frames);
	if (likely(snapshot->space &&
		   find_cached(frames, snapshot->changes, snapshot->space->version, addr, is_return,
			       &number)))
		return number;
	return resolve_uncached(frames, snapshot, addr, is_return,
				snapshot_find(snapshot, lookup_addr(addr, is_return)));
}

void frames_prefetch(const struct frames *frames, const struct space *space, struct cursor chain)
{
	/* A chain has a marker, then the sampled address, then return addresses. */
	for (size_t i = 0; frames->cache && i < PREFETCHED_ADDRESSES; i++)
		__builtin_prefetch(slot_of(frames, space->version, cursor_u64(&chain), i != 1));
}

/* Counts the outer addresses of `chain` for which the frames in `last` can be reused. */
static size_t count_repeated(const struct last_chain *last, const struct snapshot *snapshot,
			     struct cursor chain, uint64_t mask)
{
	const struct changes *changes = snapshot->changes;

	if (last->version != snapshot->space->version || last->mask != mask)
		return 0;

	size_t same = common_suffix(last->addresses.items, last->addresses.count, chain.data,
				    chain.left / sizeof(uint64_t), sizeof(uint64_t));

	for (size_t i = 0; last->clock != changes->clock && i < same; i++) {
		uint64_t addr = cursor_u64_at(chain, chain.left - (i + 1) * sizeof(uint64_t));

		if (!changes_none_since(changes, last->version, lookup_addr(addr & mask, true),
					last->clock))
			return i;
	}
	return same;
}

static ALWAYS_INLINE void note_if_uncached(struct frames *frames, const struct changes *changes,
					   uint32_t version, uint64_t addr, bool is_return,
					   uint32_t *number)
{
	if (unlikely(!find_cached(frames, changes, version, addr, is_return, number)))
		vector_push(&frames->misses, (struct miss){ addr, number, .is_return = is_return });
}

/*
 * Both loops read memory that is seldom cached, so the first prefetches for the second.
 * Returns whether time alone may change the frame of a return address.
 */
static bool resolve_misses(struct frames *frames, const struct snapshot *snapshot)
{
	bool may_change = false;

	vector_each(miss, &frames->misses) {
		miss->found = snapshot_find(snapshot, lookup_addr(miss->addr, miss->is_return));
		__builtin_prefetch(miss->found.code);
		may_change |= miss->is_return && miss->found.may_change;
	}
	vector_each(miss, &frames->misses)
		*miss->number = resolve_uncached(frames, snapshot, miss->addr, miss->is_return,
						 miss->found);
	frames->misses.count = 0;
	return may_change;
}

void frames_resolve_chain(struct frames *frames, const struct snapshot *snapshot,
			  struct callchain *chain, uint64_t mask, struct numbers *out)
{
	struct last_chain *last = &frames->last_chains[thread_slot(chain->tid)];
	uint64_t interrupted = cursor_u64(&chain->rest), addr;
	struct cursor whole = chain->rest;

	if (!snapshot->space) {
		vector_push(out, frames_resolve(frames, snapshot, interrupted,
						chain->begins_with_return));
		while (callchain_next(&chain->rest, &addr))
			vector_push(out, frames_resolve(frames, snapshot, addr, true));
		return;
	}

	const struct changes *changes = snapshot->changes;
	uint32_t version = snapshot->space->version;

	make_cache(frames);
	vector_reserve(out, out->count + 1 + whole.left / sizeof(uint64_t));

	size_t repeated = count_repeated(last, snapshot, whole, mask);
	struct cursor inner = cursor_slice(whole, 0, whole.left - repeated * sizeof(uint64_t));
	uint32_t *callers = out->items + out->count + 1, *next = callers;

	note_if_uncached(frames, changes, version, interrupted, chain->begins_with_return,
			 callers - 1);
	while (callchain_next(&inner, &addr))
		note_if_uncached(frames, changes, version, addr & mask, true, next++);

	bool may_change = resolve_misses(frames, snapshot);
	size_t added = next - callers;

	out->count += 1 + added;
	/* Only a chain's last part is remembered, so that `last` never holds a marker. */
	if (inner.left) {
		cursor_skip(&chain->rest, added * sizeof(uint64_t));
		return;
	}
	cursor_skip(&chain->rest, whole.left);
	front_vector_set_start(&last->addresses, repeated, whole.data, added);
	front_vector_set_start(&last->frames, repeated, callers, added);
	numbers_append(out, last->frames.items + added, repeated);
	last->mask = mask;
	last->version = may_change ? 0 : version;
	last->clock = changes->clock;
}
