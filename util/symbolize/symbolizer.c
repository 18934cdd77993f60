// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbolize/symbolizer.h"

#include "format/base/table.h"

/* What has been worked out for a symbol, or for all of an object that has none. */
struct known_symbol {
	struct symbol_key {
		const struct object *object;
		uint64_t start; /* UINT64_MAX without a symbol */
	} key;
	uint32_t function; /* plus 1 */
};

struct known_frame {
	uint32_t location;
	uint32_t details; /* how many steps of enum detail it has; 0 if it has no location yet */
};

struct symbolizer {
	const struct frames *frames;
	struct code *code;
	struct symbolizer_options options;
	VECTOR(struct known_frame) by_frame;
	struct numbers frame_by_location; /* plus 1 */
	struct numbers module_by_object;  /* plus 1 */
	TABLE(struct known_symbol) symbols;
	TABLE(struct shown_name {
		const char *key;
		const char *name;
	}) inlined_names;
	struct source_reader *reader;
	struct source_frames found;
	VECTOR(struct source) sources;
	struct buffer text;
};

struct symbolizer *symbolizer_new(const struct frames *frames, struct code *code,
				  const struct symbolizer_options *options)
{
	struct symbolizer *symbolizer = must_alloc(sizeof(*symbolizer));

	*symbolizer = (struct symbolizer){ frames, code, *options, .reader = source_reader_new() };
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	vector_free(&symbolizer->by_frame);
	vector_free(&symbolizer->frame_by_location);
	vector_free(&symbolizer->module_by_object);
	table_free(&symbolizer->symbols);
	table_free(&symbolizer->inlined_names);
	source_reader_free(symbolizer->reader);
	vector_free(&symbolizer->found);
	vector_free(&symbolizer->sources);
	buffer_free(&symbolizer->text);
	free(symbolizer);
}

static uint32_t module_of(struct symbolizer *symbolizer, struct object *object)
{
	uint32_t *known = vector_slot(&symbolizer->module_by_object, object_number(object));

	if (!*known) {
		struct module module = object_module(object);

		module.path = code_string(symbolizer->code, module.path);
		module.build_id = code_string(symbolizer->code, module.build_id);
		*known = 1 + code_add_module(symbolizer->code, &module);
	}
	return *known - 1;
}

static const char *shown_name(struct symbolizer *symbolizer, struct object *object,
			      const struct object_symbol *symbol)
{
	struct buffer *text = &symbolizer->text;

	text->size = 0;
	if (symbolizer->options.merge_tiers && object_traits(object)->code == CODE_JIT)
		jit_name_tier(symbol->name, text);
	else
		object_put_name(object, symbol, !symbolizer->options.no_demangle, text);
	return code_string(symbolizer->code, buffer_terminated(text));
}

/* `object` and `symbol` may be NULL. */
static struct function_key key_of(struct symbolizer *symbolizer, struct object *object,
				  const struct object_symbol *symbol)
{
	struct code *code = symbolizer->code;

	if (!object)
		return (struct function_key){ .gap = GAP_UNMAPPED };

	struct function_key key = { .name = symbol ? shown_name(symbolizer, object, symbol) : NULL,
				    .kind = object_traits(object)->code };

	if (symbol && key.kind == CODE_JIT) {
		key.dso = code_string(code, JIT_DSO);
		return key;
	}
	key.dso = code_string(code, object_dso(object));
	key.build_id = code_module(code, module_of(symbolizer, object))->build_id;
	key.raw_name = symbol ? code_string(code, symbol->name) : NULL;
	key.start = symbol ? symbol->start : 0;
	key.gap = symbol ? 0 : object_why_unnamed(object);
	return key;
}

static uint32_t function_of(struct symbolizer *symbolizer, struct object *object,
			    const struct object_symbol *symbol)
{
	struct known_symbol *known =
		table_get(&symbolizer->symbols,
			  (struct symbol_key){ object, symbol ? symbol->start : UINT64_MAX });
	struct code *code = symbolizer->code;
	uint32_t number;

	if (known->function)
		return known->function - 1;

	struct function_key key = key_of(symbolizer, object, symbol);
	struct function *function = code_add_function(code, &key, &number);

	if (!function->whole) {
		struct source whole = {
			key.name, .definition = code_add_definition(
					  code, &(struct definition){ key.name, .dso = key.dso })
		};

		function->whole = code_keep_sources(code, &whole, 1);
		function->is_root = symbol && object_is_root(object, symbol);
		function->tier = symbol && key.kind == CODE_JIT ? jit_name_tier(key.name, NULL)
								: TIER_UNKNOWN;
	}
	known->function = number + 1;
	return number;
}

static uint32_t add_location(struct symbolizer *symbolizer, uint32_t number)
{
	const struct frame *frame = frame_at(symbolizer->frames, number);
	struct object *object = frame->object;
	struct object_symbol symbol;
	bool is_named = object && object_symbol(object, frame->offset, &symbol);
	struct location location = {
		.addr = frame->addr,
		.base = object && !object_jit_code(object, frame->offset)
				? frame->addr - frame_recorded_offset(frame)
				: 0,
		.module = object ? module_of(symbolizer, object) : NO_MODULE,
		.function = function_of(symbolizer, object, is_named ? &symbol : NULL),
		.offset = is_named ? frame_recorded_offset(frame) - symbol.start : 0,
		.source_count = 1,
		.is_return = frame->is_return,
		.is_joined = frame->is_joined,
	};

	location.sources = code_function(symbolizer->code, location.function)->whole;

	uint32_t added = code_add_location(symbolizer->code, &location);

	*vector_slot(&symbolizer->frame_by_location, added) = number + 1;
	return added;
}

/* For a name that DWARF or a runtime's line entries give, which no table of symbols has. */
static const char *source_name(struct symbolizer *symbolizer, struct object *object,
			       const char *raw)
{
	if (!raw)
		return NULL;

	struct shown_name *shown =
		table_get(&symbolizer->inlined_names, code_string(symbolizer->code, raw));

	shown->name =
		shown->name
			?: shown_name(symbolizer, object, &(struct object_symbol){ .name = raw });
	return shown->name;
}

static struct source source_of(struct symbolizer *symbolizer, struct object *object,
			       const struct function *function, const struct source_frame *found)
{
	struct code *code = symbolizer->code;
	struct source source = *function->whole;

	if (found->is_inlined || !source.name) {
		source.name = source_name(symbolizer, object, found->name);
		source.definition = code_add_definition(
			code, &(struct definition){ source.name, .dso = function->key.dso });
	}
	source.file = found->file && *found->file ? code_string(code, found->file) : NULL;
	source.line = found->line;
	source.column = found->column;
	source.is_inlined = found->is_inlined;
	return source;
}

static void add_sources(struct symbolizer *symbolizer, uint32_t number, uint32_t location,
			enum detail detail)
{
	const struct frame *frame = frame_at(symbolizer->frames, number);
	const struct function *function = code_function_at(symbolizer->code, location);
	struct source_frames *found = &symbolizer->found;
	bool no_inline = symbolizer->options.no_inline;

	found->count = symbolizer->sources.count = 0;
	if (frame->object && (detail == DETAIL_LINES || !no_inline))
		object_sources(frame->object, symbolizer->reader, frame->offset,
			       detail == DETAIL_LINES, found);
	/* Without inlined frames, the function's line is that of the outermost inlined call. */
	for (size_t i = no_inline && found->count ? found->count - 1 : 0; i < found->count; i++)
		vector_push(&symbolizer->sources,
			    source_of(symbolizer, frame->object, function, &found->items[i]));
	if (!found->count)
		vector_push(&symbolizer->sources, *function->whole);
	code_set_sources(symbolizer->code, location,
			 (struct sources){ symbolizer->sources.items, symbolizer->sources.count },
			 detail);
}

uint32_t symbolizer_locate(struct symbolizer *symbolizer, uint32_t frame, enum detail detail)
{
	struct known_frame *known = vector_slot(&symbolizer->by_frame, frame);

	if (!known->details)
		*known = (struct known_frame){ add_location(symbolizer, frame), 1 };
	if (known->details <= detail) {
		add_sources(symbolizer, frame, known->location, detail);
		known->details = detail + 1;
	}
	return known->location;
}

void symbolizer_locate_all(struct symbolizer *symbolizer, const uint32_t *frames, size_t count,
			   enum detail detail, struct numbers *locations)
{
	vector_reserve(locations, count);
	locations->count = count;
	for (size_t i = 0; i < count; i++) {
		const struct known_frame *known = vector_slot(&symbolizer->by_frame, frames[i]);

		locations->items[i] = likely(known->details > detail)
					      ? known->location
					      : symbolizer_locate(symbolizer, frames[i], detail);
	}
}

void symbolizer_refine(struct symbolizer *symbolizer, uint32_t location, enum detail detail)
{
	uint32_t frame = *vector_slot(&symbolizer->frame_by_location, location);

	if (frame)
		symbolizer_locate(symbolizer, frame - 1, detail);
}
