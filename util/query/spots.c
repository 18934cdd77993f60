// SPDX-License-Identifier: GPL-2.0-only
#include "util/query/spots.h"

#include <inttypes.h>

#include "format/base/table.h"

#define HAS(spots, kind) ((spots)->kinds & 1U << (kind))

struct run {
	uint32_t start, count;
};

struct named_function {
	struct named_key {
		const char *name, *dso;
	} key;
	uint32_t function; /* plus 1 */
	bool is_ambiguous;
};

struct spots {
	const struct code *code;
	uint32_t kinds; /* a bit for each kind of key */
	/* The usual keys need no table: the spots below this are the functions themselves. */
	uint32_t plain_count;
	TABLE(struct { struct spot key; }) others;
	VECTOR(struct run) runs; /* by location */
	struct numbers all_runs;
	TABLE(struct named_function) by_name; /* filled at the first inlined function */
};

struct spots *spots_new(const struct code *code, const struct sort_keys *keys)
{
	const uint32_t finer = 1U << SORT_SYMOFF | 1U << SORT_TIER | 1U << SORT_FUNC |
			       1U << SORT_SRCFILE | 1U << SORT_SRCLINE;
	struct spots *spots = must_calloc(1, sizeof(*spots));

	spots->code = code;
	for (size_t i = 0; i < keys->count; i++)
		spots->kinds |= 1U << keys->items[i].kind;
	spots->plain_count =
		HAS(spots, SORT_SYM) && !(spots->kinds & finer) ? code_function_count(code) : 0;
	return spots;
}

void spots_free(struct spots *spots)
{
	table_free(&spots->others);
	vector_free(&spots->runs);
	vector_free(&spots->all_runs);
	table_free(&spots->by_name);
	free(spots);
}

/* The function, plus 1, of which this is an inlined copy; 0 if there is none, or several. */
static uint32_t function_named(struct spots *spots, const char *name, const char *dso)
{
	size_t count = spots->by_name.count ? 0 : code_function_count(spots->code);

	for (uint32_t i = 0; i < count; i++) {
		const struct function_key *key = &code_function(spots->code, i)->key;
		struct named_function *named =
			table_get(&spots->by_name, (struct named_key){ key->name, key->dso });

		named->is_ambiguous = named->function;
		named->function = i + 1;
	}

	const struct named_function *named =
		name ? table_find(&spots->by_name, (struct named_key){ name, dso }) : NULL;

	return named && !named->is_ambiguous ? named->function : 0;
}

/* `named` gives the `sym`, and `placed` the rest. */
static uint32_t spot_for(struct spots *spots, const struct location *location,
			 const struct source *named, const struct source *placed)
{
	const struct function *holder = code_function(spots->code, location->function);
	struct spot spot = { .dso = HAS(spots, SORT_DSO) ? holder->key.dso : NULL };

	if (HAS(spots, SORT_SYM) || HAS(spots, SORT_SYMOFF)) {
		spot.name = named->name;
		spot.named_by = holder->key.kind == CODE_JIT ? named->definition : 0;
		spot.function = named->is_inlined
					? function_named(spots, named->name, holder->key.dso)
					: location->function + 1;
	}
	if (spots->plain_count && spot.function)
		return spot.function - 1;
	if (HAS(spots, SORT_FUNC))
		spot.definition = *code_definition(spots->code, placed->definition);
	/* The unnamed functions of a stripped file stay apart. */
	if (HAS(spots, SORT_FUNC) && !placed->name && !placed->is_inlined)
		spot.function = location->function + 1;
	spot.file = HAS(spots, SORT_SRCFILE) || HAS(spots, SORT_SRCLINE) ? placed->at.file : NULL;
	/* Interpreted code has no lines, but its function's name tells the file. */
	if (HAS(spots, SORT_SRCFILE) && !spot.file)
		spot.file = code_definition(spots->code, placed->definition)->at.file;
	spot.line = HAS(spots, SORT_SRCLINE) ? placed->at.line : 0;
	spot.offset = HAS(spots, SORT_SYMOFF) ? location->offset : 0;
	spot.tier = HAS(spots, SORT_TIER) ? holder->tier : 0;
	return spots->plain_count + table_number(&spots->others, spot);
}

uint32_t spots_of_self(struct spots *spots, uint32_t number)
{
	if (spots->plain_count)
		return code_function_number(spots->code, number);

	const struct location *location = code_location(spots->code, number);

	struct source holder = code_holder(spots->code, number);

	return spot_for(spots, location, &holder,
			location->source_count ? location->sources : &holder);
}

struct frame_list spots_of_all(struct spots *spots, uint32_t number)
{
	struct run *run = vector_slot(&spots->runs, number);

	if (unlikely(!run->count)) {
		const struct location *location = code_location(spots->code, number);

		*run = (struct run){ spots->all_runs.count, location->source_count ?: 1 };
		if (!location->source_count)
			vector_push(&spots->all_runs, spots_of_self(spots, number));
		for (size_t i = 0; i < location->source_count; i++)
			vector_push(&spots->all_runs,
				    spot_for(spots, location, &location->sources[i],
					     &location->sources[i]));
	}
	return (struct frame_list){ spots->all_runs.items + run->start, run->count };
}

struct spot spots_get(const struct spots *spots, uint32_t number)
{
	if (number >= spots->plain_count)
		return spots->others.items[number - spots->plain_count].key;

	const struct function *function = code_function(spots->code, number);

	return (struct spot){ function->key.name, function->key.dso, .function = number + 1,
			      .named_by = function->definition };
}

void spot_put_name(const struct code *code, const struct spot *spot, bool as_func, struct buffer *b)
{
	uint64_t start = spot->function ? code_function(code, spot->function - 1)->key.start : 0;

	if (as_func && spot->definition.func)
		buffer_text(b, spot->definition.func);
	else if (!as_func && spot->name)
		source_put_name(code, &(struct source){ spot->name, .definition = spot->named_by },
				b);
	else if (start)
		buffer_printf(b, "[unknown at 0x%" PRIx64 "]", start);
	else
		buffer_text(b, spot->function ? UNKNOWN_NAME : UNKNOWN_INLINED);
}

void spot_put_home(const struct spot *spot, const struct short_paths *paths, struct buffer *b)
{
	const struct definition *definition = &spot->definition;

	if (definition->at.file)
		buffer_printf(b, " %s", short_paths_get(paths, definition->at.file));
	else if (definition->dso && strcmp(definition->dso, JIT_DSO) != 0)
		buffer_printf(b, " (%s)", short_paths_get(paths, definition->dso));
	if (definition->at.file && definition->at.line)
		buffer_printf(b, ":%" PRIu32, definition->at.line);
}
