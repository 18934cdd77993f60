// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbolize/jit_names.h"

static void number_all(struct task *task)
{
	struct jit_names *names = container_of(task, struct jit_names, task);

	vector_each(dump, &names->by_source) {
		size_t count = dump->listing ? dump->listing->codes.count : 0;

		dump->numbers = must_calloc(count, sizeof(*dump->numbers));
		for (size_t i = 0; i < count; i++)
			dump->numbers[i] = names->number_of(names->context,
							    dump->listing->codes.items[i].name);
	}
}

void jit_names_start(struct jit_names *names, const struct jit_catalog *catalog,
		     jit_numbering *number_of, void *context)
{
	vector_each(slot, &catalog->sources) {
		if (slot->source->is_usable)
			vector_slot(&names->by_source, slot->source->id)->listing =
				&slot->source->listing;
	}
	names->task.run = number_all;
	names->workers = catalog->workers;
	names->number_of = number_of;
	names->context = context;
	task_submit(names->workers, &names->task);
}

bool jit_names_find(const struct jit_names *names, const struct jit_code *code, uint32_t *number)
{
	uint32_t id = jit_log_of(code)->id;

	if (id >= names->by_source.count || !names->by_source.items[id].listing)
		return false;
	*number = names->by_source.items[id].numbers[code - code->listing->codes.items];
	return true;
}

void jit_names_free(struct jit_names *names)
{
	vector_each(dump, &names->by_source)
		free(dump->numbers);
	vector_free(&names->by_source);
}
