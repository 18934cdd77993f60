// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/frames.h"

/* Opening DWARF is dear, and an object with fewer frames than this may never be shown. */
#define FRAMES_WORTH_DEBUG_INFO 24

void frames_init(struct frames *frames, struct machine *machine, enum prefetch prefetch)
{
	*frames = (struct frames){ .machine = machine, .prefetch = prefetch };
	frames->cache = must_calloc((size_t)1 << FRAME_CACHE_BITS, sizeof(*frames->cache));
}

bool frame_is_uncertain(const struct frame *frame)
{
	const struct jit_code *code = frame_code(frame);

	return code && jit_code_is_uncertain(code);
}

size_t frame_read_code(const struct frame *frame, uint64_t addr, void *bytes, size_t size)
{
	const struct jit_code *code = frame_code(frame);
	const struct region *region = frame_region(frame);

	if (region)
		return object_read(region->object, addr - region->base, bytes, size);
	if (!code || !code->bytes)
		return 0;

	struct cursor rest =
		cursor_from(cursor_over(code->bytes, code->size, false), addr - code->addr);

	size = min_u64(size, rest.left);
	cursor_copy(&rest, bytes, size);
	return size;
}

static void note_new_frame(struct frames *frames, const struct frame *frame)
{
	struct object *object = frame_object(frame);

	frames->any_uncertain |= frame_is_uncertain(frame);
	if (!object || !frames->prefetch || object->kind == OBJECT_ANONYMOUS)
		return;

	uint32_t count = ++*vector_slot(&frames->counts_by_object, object->id);

	object_prefetch(object, frames->prefetch == PREFETCH_DEBUG_INFO &&
					count >= FRAMES_WORTH_DEBUG_INFO);
}

static uint32_t intern(struct frames *frames, struct frame_key key)
{
	const struct frame *frame = table_get(&frames->all, key);

	return frame - frames->all.items;
}

uint32_t frames_intern(struct frames *frames, struct location location, uint64_t addr,
		       bool is_return)
{
	/* Nothing runs in data, so a broken chain's stray pointer there gets no name. */
	if (location.region && !location.region->is_executable)
		location.region = NULL;

	struct frame_key key = {
		.addr = addr,
		.owner = location.code ? (const void *)location.code : location.region,
		.flags = (location.code ? FRAME_JIT : 0) | (is_return ? FRAME_RETURN : 0),
	};
	size_t known = frames->all.count;
	uint32_t number = intern(frames, key);

	if (frames->all.count != known)
		note_new_frame(frames, frame_at(frames, number));
	return number;
}

uint32_t frames_resolve_uncached(struct frames *frames, struct process *process, uint64_t addr,
				 bool is_return, struct cached_frame *slot)
{
	struct machine *machine = frames->machine;
	struct location location = machine_locate(machine, process, lookup_addr(addr, is_return));
	uint32_t number = frames_intern(frames, location, addr, is_return);
	/* Time alone can change this, as a load comes near enough to claim the address. */
	bool may_get_code = !location.code && process->feeds.count &&
			    (!location.region || location.region->object->kind == OBJECT_ANONYMOUS);

	if (!may_get_code)
		*slot = (struct cached_frame){ addr, process->space << 1 | is_return,
					       machine->changes.clock, number };
	return number;
}

void frames_free(struct frames *frames)
{
	free(frames->cache);
	table_free(&frames->all);
	vector_free(&frames->counts_by_object);
}
