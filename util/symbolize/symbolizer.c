// SPDX-License-Identifier: GPL-2.0-only
#include "format/io/path.h"
#include "util/symbolize/private.h"

/* Node and Deno both run TypeScript, but only Deno's positions are those of the text in its cache.
 */
static struct source_maps *source_maps_for(const struct perf_file *file, struct locator *locator)
{
	struct source_maps *maps = source_maps_new(locator, file->diagnostics);
	bool has_deno = false, has_node = false;

	vector_each(timed, &file->mmaps) {
		has_deno |= starts_with(path_name(timed->map.path), "deno");
		has_node |= starts_with(path_name(timed->map.path), "node");
	}
	if (has_deno != has_node)
		source_maps_expect_deno(maps, has_deno);
	return maps;
}

struct symbolizer *symbolizer_new(const struct frames *frames, struct locator *locator,
				  const struct perf_file *file, struct code *code,
				  const struct symbolizer_options *options)
{
	struct symbolizer *symbolizer = must_alloc(sizeof(*symbolizer));

	*symbolizer = (struct symbolizer){ frames,
					   code,
					   *options,
					   options->no_source_maps ? NULL
								   : source_maps_for(file, locator),
					   .reader = source_reader_new(),
					   .locator = locator,
					   .diagnostics = file->diagnostics };
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	if (symbolizer->maps)
		source_maps_free(symbolizer->maps);
	source_reader_free(symbolizer->reader);
	vector_free(&symbolizer->by_frame);
	vector_free(&symbolizer->frame_by_location);
	vector_each(known, &symbolizer->by_object)
		free(known->functions);
	vector_free(&symbolizer->by_object);
	table_free(&symbolizer->symbols);
	table_free(&symbolizer->known_sources);
	vector_free(&symbolizer->found);
	vector_free(&symbolizer->sources);
	buffer_free(&symbolizer->text);
	buffer_free(&symbolizer->description);
	free(symbolizer);
}

static uint32_t add_place(struct symbolizer *symbolizer, const struct frame *frame)
{
	struct object *object = frame->object;
	struct location location = {
		.addr = frame->addr,
		.base = object && !object_listing(object)
				? frame->addr - frame_recorded_offset(frame)
				: 0,
		.module = object ? symbolizer_module(symbolizer, object) : NO_MODULE,
		.is_return = frame->is_return,
		.is_joined = frame->is_joined,
	};

	location.function = symbolizer_function(symbolizer, frame, &location.offset);
	return code_add_location(symbolizer->code, &location);
}

static uint32_t add_location(struct symbolizer *symbolizer, uint32_t number)
{
	uint32_t added = add_place(symbolizer, frame_at(symbolizer->frames, number));

	*vector_slot(&symbolizer->frame_by_location, added) = number + 1;
	return added;
}

static void apply_source_map(struct symbolizer *symbolizer, struct source *source)
{
	struct code *code = symbolizer->code;
	struct position at = source->at, home = code_definition(code, source->definition)->at;
	struct original_position original;

	if (at.line && at.column &&
	    source_maps_position(symbolizer->maps, at.file, at.line, at.column, &original))
		source->at = (struct position){ code_string(code, original.file), original.line,
						original.column };
	else if (!at.line && home.file && home.column && home.file != at.file)
		source->at.file = home.file; /* the function's own position was mapped */
	else
		return;
	source->generated = code_position(code, at);
}

static void add_sources(struct symbolizer *symbolizer, const struct frame *frame, uint32_t location,
			enum detail detail)
{
	const struct function *function = code_function_at(symbolizer->code, location);
	struct source_frames *found = &symbolizer->found;
	bool no_inline = symbolizer->options.no_inline;

	found->count = symbolizer->sources.count = 0;
	if (frame->object && (detail == DETAIL_LINES || !no_inline))
		object_sources(frame->object, symbolizer->reader, frame->offset,
			       detail == DETAIL_LINES, found);
	/* Without inlined frames, the function's line is that of the outermost inlined call. */
	for (size_t i = no_inline && found->count ? found->count - 1 : 0; i < found->count; i++) {
		const struct source_frame *one = &found->items[i];
		struct source source = symbolizer_source(symbolizer, frame->object, function, one);

		source.at = (struct position){ one->file && *one->file
						       ? code_string(symbolizer->code, one->file)
						       : NULL,
					       one->line, one->column };
		if (symbolizer->maps && source.at.file && function->key.kind == CODE_JIT)
			apply_source_map(symbolizer, &source);
		vector_push(&symbolizer->sources, source);
	}
	if (!found->count)
		vector_push(&symbolizer->sources, code_holder(symbolizer->code, location));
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
		add_sources(symbolizer, frame_at(symbolizer->frames, frame), known->location,
			    detail);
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

const struct frame *symbolizer_frame(struct symbolizer *symbolizer, uint32_t location)
{
	uint32_t frame = *vector_slot(&symbolizer->frame_by_location, location);

	return frame ? frame_at(symbolizer->frames, frame - 1) : NULL;
}

uint32_t symbolizer_locate_offset(struct symbolizer *symbolizer, struct object *object,
				  uint64_t offset, enum detail detail)
{
	struct frame frame = { .addr = offset, .object = object, .offset = offset };
	uint32_t location = add_place(symbolizer, &frame);

	if (detail > DETAIL_FUNCTION)
		add_sources(symbolizer, &frame, location, detail);
	return location;
}

bool symbolizer_find_text(struct symbolizer *symbolizer, struct object *object, const char *file,
			  struct source_text *text)
{
	bool is_jit = object_traits(object)->code == CODE_JIT;
	const char *build_id = is_jit ? NULL : object_module(object).build_id;

	return source_text_find(
		text, symbolizer->locator,
		(struct source_request){ file, build_id && *build_id ? build_id : NULL,
					 is_jit ? symbolizer->maps : NULL, symbolizer->diagnostics,
					 object_file_path(object) });
}
