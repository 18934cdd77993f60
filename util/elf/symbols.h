// SPDX-License-Identifier: GPL-2.0-only
/* Functions by address. */
#pragma once

#include "format/base/vector.h"
#include "util/elf/binary.h"

struct symbol {
	uint64_t addr, end;
	const char *name;   /* as in the file, perhaps with a version after '@' */
	uint32_t enclosing; /* 1 + the index of a symbol that this one begins inside, or 0 */
	uint8_t binding;
	bool is_sized; /* else `end` is only a bound, and the next symbol ends it */
};

/* Starts zeroed. */
struct symbols {
	struct symbol *items;
	size_t count, capacity;
};

/* The names stay in the file. Returns whether it has a section of that type. */
bool symbols_add_elf(struct symbols *symbols, const struct binary *file, uint32_t section_type);

/* Sorts them, and keeps of each set of aliases the name that a person expects. */
void symbols_finish(struct symbols *symbols);

/* Moves `more` into a finished table. At one address, they win. */
void symbols_merge(struct symbols *symbols, struct symbols *more);

const struct symbol *symbols_find(const struct symbols *symbols, uint64_t addr);
