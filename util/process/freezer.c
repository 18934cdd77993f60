// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/freezer.h"

struct frozen_space {
	const struct space *live;
	struct space copy;
	struct range_map *shared; /* a copy for each of its dumps */
	uint32_t clock, shared_at;
	struct range_map recent;
};

struct noted_load {
	uint32_t frozen;
	const struct jit_code *code;
};

static bool is_current(const struct freezer *freezer, uint32_t frozen, const struct snapshot *now)
{
	const struct frozen_space *old = frozen ? &freezer->spaces.items[frozen - 1] : NULL;
	const struct space *space = now->space;

	return old && old->live == space && old->copy.layout == space->layout &&
	       old->copy.version == space->version &&
	       (!space->dumps.count || old->shared_at == now->changes->shared_at);
}

static struct frozen_space copy_of(const struct snapshot *now)
{
	struct frozen_space frozen = { now->space, space_copy(now->space), .clock = now->clock,
				       .shared_at = now->changes->shared_at };

	if (frozen.copy.dumps.count)
		frozen.shared = must_calloc(frozen.copy.dumps.count, sizeof(*frozen.shared));
	for (size_t i = 0; i < frozen.copy.dumps.count; i++) {
		frozen.shared[i] = range_map_copy(frozen.copy.dumps.items[i].shared);
		frozen.copy.dumps.items[i].shared = &frozen.shared[i];
	}
	return frozen;
}

static uint32_t freeze(struct freezer *freezer, const struct snapshot *now, uint32_t *last)
{
	if (unlikely(!is_current(freezer, *last, now))) {
		struct live_space *live = table_get(&freezer->live, now->space);

		if (!is_current(freezer, live->frozen, now)) {
			vector_push(&freezer->spaces, copy_of(now));
			live->frozen = freezer->spaces.count;
		}
		*last = live->frozen;
	}
	return *last - 1;
}

/* Notes the loads since the last ticket, for the spaces that have a copy. */
static void note_loads(struct freezer *freezer, uint32_t clock)
{
	for (uint32_t i = freezer->model.clock; i < clock; i++) {
		const struct space_change *change = shelf_at(&freezer->model.changes->list, i);
		const struct live_space *live =
			change->loaded ? table_find(&freezer->live, change->space) : NULL;

		if (live)
			vector_push(&freezer->loads,
				    (struct noted_load){ live->frozen - 1, change->loaded });
	}
}

struct freezer_ticket freezer_keep(struct freezer *freezer, const struct task_snapshot *snapshot)
{
	if (freezer->spaces.count)
		note_loads(freezer, snapshot->kernel.clock);
	freezer->model = snapshot->kernel;
	return (struct freezer_ticket){
		.time = snapshot->user.time,
		.user = freeze(freezer, &snapshot->user, &freezer->last_user),
		.kernel = freeze(freezer, &snapshot->kernel, &freezer->last_kernel),
		.loads = freezer->loads.count,
		.clock = snapshot->user.clock,
		.process = snapshot->process,
		.execs = snapshot->execs,
	};
}

struct task_snapshot freezer_thaw(struct freezer *freezer, const struct freezer_ticket *ticket)
{
	struct task_snapshot task = { freezer->model, freezer->model, ticket->process,
				      ticket->execs };
	struct frozen_space *spaces = freezer->spaces.items;

	while (freezer->loads_laid < ticket->loads) {
		const struct noted_load *load = &freezer->loads.items[freezer->loads_laid++];

		range_map_set(&spaces[load->frozen].recent, load->code->addr,
			      jit_code_end(load->code), load->code);
	}
	task.user.time = task.kernel.time = ticket->time;
	task.user.clock = task.kernel.clock = ticket->clock;
	task.user.space = &spaces[ticket->user].copy;
	task.user.recent = &spaces[ticket->user].recent;
	task.kernel.space = &spaces[ticket->kernel].copy;
	return task;
}

struct snapshot freezer_peek(const struct freezer *freezer, const struct freezer_ticket *ticket,
			     const struct freezer_ticket *thawed)
{
	const struct frozen_space *frozen = &freezer->spaces.items[ticket->user];
	struct snapshot snapshot = freezer->model;

	snapshot.space = &frozen->copy;
	snapshot.recent = &frozen->recent;
	snapshot.time = thawed->time;
	snapshot.clock = max_u64(thawed->clock, frozen->clock);
	return snapshot;
}

void freezer_clear(struct freezer *freezer)
{
	vector_each(frozen, &freezer->spaces) {
		for (size_t i = 0; i < frozen->copy.dumps.count; i++)
			range_map_free(&frozen->shared[i]);
		free(frozen->shared);
		space_free(&frozen->copy);
		range_map_free(&frozen->recent);
	}
	table_free(&freezer->live);
	freezer->spaces.count = freezer->loads.count = freezer->loads_laid = 0;
	freezer->last_user = freezer->last_kernel = 0;
}

void freezer_free(struct freezer *freezer)
{
	freezer_clear(freezer);
	vector_free(&freezer->spaces);
	vector_free(&freezer->loads);
}
