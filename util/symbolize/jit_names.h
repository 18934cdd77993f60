// SPDX-License-Identifier: GPL-2.0-only
/* Gives every dump's functions their numbers, in the background while samples are read. */
#pragma once

#include "util/catalog/catalog.h"

struct named_dump {
	const struct jit_listing *listing; /* NULL for a source that is no dump */
	uint32_t *numbers;		   /* parallel to its codes */
};

typedef uint32_t jit_numbering(void *context, const char *name);

/* Starts zeroed, and then knows no name. */
struct jit_names {
	struct task task;
	struct workers *workers;
	jit_numbering *number_of;
	void *context;
	VECTOR(struct named_dump) by_source;
};

/* Whatever `number_of` changes is the task's until jit_names_wait() returns. */
void jit_names_start(struct jit_names *names, const struct jit_catalog *catalog,
		     jit_numbering *number_of, void *context);

static inline void jit_names_wait(struct jit_names *names)
{
	if (names->workers)
		task_wait(names->workers, &names->task);
}

/* False for code that came later, from a perf map. */
bool jit_names_find(const struct jit_names *names, const struct jit_code *code, uint32_t *number);
void jit_names_free(struct jit_names *names);
