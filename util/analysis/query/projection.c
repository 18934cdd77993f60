// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/query/projection.h"

#include <inttypes.h>

#include "format/base/table.h"
#include "util/symbols/naming/names.h"

struct frame_range {
	uint32_t start, count;
};

struct named_function {
	struct named_key {
		const char *name, *dso;
	} key;
	uint32_t function; /* plus 1 */
	bool is_ambiguous;
};

struct projection {
	const struct code *code;
	struct sort_keys keys;
	uint32_t aspects; /* of enum frame_aspect: all that the keys look at */
	uint32_t marks;	  /* of enum mark: those that set frames apart */
	struct pool texts;
	/*
	 * If the keys look only at `sym`, with or without `dso`, a projected frame mostly has the
	 * number of its function, and this is the number of functions. Otherwise it is 0. The
	 * frames in `others` are numbered from here on.
	 */
	uint32_t plain_count;
	TABLE(struct { struct projected key; }) others;
	/* By function: 1 + the frame of its locations that depends_only_on_function() accepts. */
	struct numbers by_function;
	VECTOR(struct frame_range) frame_ranges; /* by location */
	struct numbers all_frames;
	TABLE(struct named_function) by_name; /* filled at the first inlined function */
};

static void add_mark(struct projection *projection, enum mark mark)
{
	if (projection->aspects & (BY_SYMBOL | BY_FUNC | BY_FILE | BY_LINE))
		projection->marks |= mark & code_marks(projection->code);
}

void projection_mark_inferred(struct projection *projection)
{
	add_mark(projection, MARK_INFERRED);
}

struct projection *projection_new(const struct code *code, const struct sort_keys *keys)
{
	struct projection *projection = must_calloc(1, sizeof(*projection));

	projection->code = code;
	projection->keys = *keys;
	for (size_t i = 0; i < keys->count; i++)
		projection->aspects |= keys->items[i].type->aspects |
				       (keys->items[i].type->of_source ? BY_TEXT : 0);
	if ((projection->aspects | BY_DSO) == (BY_SYMBOL | BY_DSO))
		projection->plain_count = code_function_count(code);
	add_mark(projection, MARK_UNCERTAIN);
	return projection;
}

struct projection *projection_by(const struct code *code, const char *keys)
{
	struct sort_keys parsed = { 0 };
	struct error err;

	if (!sort_keys_parse(&parsed, keys, &err))
		abort();
	return projection_new(code, &parsed);
}

void projection_free(struct projection *projection)
{
	pool_free(&projection->texts);
	table_free(&projection->others);
	vector_free(&projection->by_function);
	vector_free(&projection->frame_ranges);
	vector_free(&projection->all_frames);
	table_free(&projection->by_name);
	free(projection);
}

/* The function, plus 1, of which this is an inlined copy; 0 if there is none, or several. */
static uint32_t function_named(struct projection *projection, const char *name, const char *dso)
{
	size_t count = projection->by_name.count ? 0 : code_function_count(projection->code);

	for (uint32_t i = 0; i < count; i++) {
		const struct function_key *key = &code_function(projection->code, i)->key;
		struct named_function *named =
			table_get(&projection->by_name, (struct named_key){ key->name, key->dso });

		named->is_ambiguous = named->function;
		named->function = i + 1;
	}

	const struct named_function *named =
		name ? table_find(&projection->by_name, (struct named_key){ name, dso }) : NULL;

	return named && !named->is_ambiguous ? named->function : 0;
}

static const char *texts_of(struct projection *projection, const struct location *location,
			    const struct source *source)
{
	SCOPED(buffer) texts = { 0 };
	struct source with_file = *source;

	with_file.at.file = code_source_file(projection->code, source);
	for (size_t i = 0; i < projection->keys.count; i++) {
		const struct sort_key_type *type = projection->keys.items[i].type;

		if (type->of_source)
			type->of_source(projection->code, location, &with_file, &texts);
		buffer_u8(&texts, 0);
	}
	return pool_text(&projection->texts,
			 pool_intern(&projection->texts, texts.data, texts.size));
}

/* `named` gives the symbol, and `placed` the rest. */
static uint32_t project(struct projection *projection, const struct location *location,
			const struct source *named, const struct source *placed)
{
	const struct function *holder = code_function(projection->code, location->function);
	const struct definition *definition = code_definition(projection->code, placed->definition);
	uint32_t aspects = projection->aspects;
	struct projected frame = { .dso = aspects & BY_DSO ? holder->key.dso : NULL,
				   .marks = location->marks & projection->marks };

	if (aspects & BY_SYMBOL) {
		frame.name = named->name;
		frame.named_by = holder->key.kind == CODE_JIT ? named->definition : 0;
		frame.function = named->is_inlined
					 ? function_named(projection, named->name, holder->key.dso)
					 : location->function + 1;
	}
	if (projection->plain_count && frame.function) {
		uint32_t marks = frame.marks;

		if (!marks)
			return frame.function - 1;
		frame = projection_get(projection, frame.function - 1);
		frame.marks = marks;
	}
	frame.stands_for_line = (aspects & (BY_LINE | BY_FUNC | BY_SYMBOL)) == BY_LINE &&
				!placed->at.line && definition->func;
	if (aspects & BY_FUNC || frame.stands_for_line)
		frame.definition = *definition;
	/* The unnamed functions of a stripped file stay apart. */
	if (aspects & BY_FUNC && !placed->name && !placed->is_inlined)
		frame.function = location->function + 1;
	if (aspects & BY_FILE)
		frame.file = code_source_file(projection->code, placed);
	else if (aspects & BY_LINE)
		frame.file = placed->at.file;
	frame.line = aspects & BY_LINE ? placed->at.line : 0;
	frame.offset = aspects & BY_OFFSET ? location->offset : 0;
	frame.texts = aspects & BY_TEXT ? texts_of(projection, location, placed) : NULL;
	return projection->plain_count + table_number(&projection->others, frame);
}

/* Whether the keys see nothing in this source that the location's function does not tell. */
static bool depends_only_on_function(const struct projection *projection,
				     const struct location *location, const struct source *source)
{
	const struct function *holder = code_function(projection->code, location->function);

	return !(projection->aspects & ~(BY_SYMBOL | BY_FUNC | BY_DSO)) &&
	       !(location->marks & projection->marks) && !source->is_inlined &&
	       source->name == holder->key.name && source->definition == holder->definition;
}

static uint32_t project_source(struct projection *projection, const struct location *location,
			       const struct source *source)
{
	if (!depends_only_on_function(projection, location, source))
		return project(projection, location, source, source);

	uint32_t *known = vector_slot(&projection->by_function, location->function);

	*known = *known ?: 1 + project(projection, location, source, source);
	return *known - 1;
}

uint32_t projection_of_leaf(struct projection *projection, uint32_t number)
{
	if (projection->plain_count &&
	    !(projection->marks &&
	      code_location(projection->code, number)->marks & projection->marks))
		return code_function_number(projection->code, number);

	const struct location *location = code_location(projection->code, number);

	struct source holder = code_holder(projection->code, number);

	return project(projection, location, &holder,
		       location->source_count ? location->sources : &holder);
}

struct frame_list projection_of_location(struct projection *projection, uint32_t number)
{
	struct frame_range *frame_range = vector_slot(&projection->frame_ranges, number);

	if (unlikely(!frame_range->count)) {
		const struct location *location = code_location(projection->code, number);

		*frame_range = (struct frame_range){ projection->all_frames.count,
						     location->source_count ?: 1 };
		if (!location->source_count)
			vector_push(&projection->all_frames,
				    projection_of_leaf(projection, number));
		for (size_t i = 0; i < location->source_count; i++)
			vector_push(&projection->all_frames,
				    project_source(projection, location, &location->sources[i]));
	}
	return (struct frame_list){ projection->all_frames.items + frame_range->start,
				    frame_range->count };
}

struct projected projection_get(const struct projection *projection, uint32_t number)
{
	if (number >= projection->plain_count)
		return projection->others.items[number - projection->plain_count].key;

	const struct function *function = code_function(projection->code, number);

	return (struct projected){ function->key.name, function->key.dso, .function = number + 1,
				   .named_by = function->definition };
}

void projected_put_name(const struct code *code, const struct projected *frame, bool as_func,
			struct buffer *b)
{
	uint64_t start = frame->function ? code_function(code, frame->function - 1)->key.start : 0;

	if (as_func && frame->definition.func)
		buffer_text(b, frame->definition.func);
	else if (!as_func && frame->name)
		source_put_name(code,
				&(struct source){ frame->name, .definition = frame->named_by }, b);
	else if (start)
		buffer_printf(b, "[unknown at 0x%" PRIx64 "]", start);
	else
		buffer_text(b, frame->function ? UNKNOWN_NAME : UNKNOWN_INLINED);
	marks_put(frame->marks, "()", b);
}

void projected_put_home(const struct projected *frame, const struct short_paths *paths,
			struct buffer *b)
{
	const struct definition *definition = &frame->definition;

	if (definition->at.file)
		buffer_printf(b, " %s", short_paths_get(paths, definition->at.file));
	else if (definition->dso && strcmp(definition->dso, JIT_DSO) != 0)
		buffer_printf(b, " (%s)", short_paths_get(paths, definition->dso));
	if (definition->at.file && definition->at.line)
		buffer_printf(b, ":%" PRIu32, definition->at.line);
}
