// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/changes.h"
#include "util/process/space.h"

static uint64_t grains_in(uint64_t start, uint64_t end)
{
	return ((end - 1) >> CHANGE_GRAIN_BITS) - (start >> CHANGE_GRAIN_BITS) + 1;
}

static void add(struct changes *changes, const struct space *space, uint64_t start, uint64_t end,
		const struct jit_code *loaded)
{
	if (changes->clock == SHELF_SIZE)
		memory_exhausted();
	*shelf_at(&changes->list, changes->clock) =
		(struct space_change){ space, loaded,
				       changes_slot(space ? space->version : SHARED_VERSION, start),
				       min_u64(grains_in(start, end), CHANGE_SLOTS) };
	changes->clock++;
}

void changes_note(struct changes *changes, struct space *space, uint64_t start, uint64_t end,
		  const struct jit_code *loaded)
{
	if (grains_in(start, end) > CHANGE_SLOTS / 4)
		space->version = changes_new_version(changes);
	else
		add(changes, space, start, end, loaded);
}

void changes_note_shared(struct changes *changes, uint64_t start, uint64_t end)
{
	add(changes, NULL, start, end, NULL);
	changes->shared_at = changes->clock;
}

void change_marks_catch_up(struct change_marks *marks, struct changes *changes, uint32_t clock)
{
	while (marks->clock < clock) {
		struct space_change change = *shelf_at(&changes->list, marks->clock);
		uint32_t now = ++marks->clock;

		if (!change.space)
			marks->shared_at = now;
		for (size_t i = 0; i < change.slots; i++)
			marks->changed_at[(change.first_slot + i) % CHANGE_SLOTS] = now;
	}
}
