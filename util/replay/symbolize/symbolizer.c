// SPDX-License-Identifier: GPL-2.0-only
#include "util/replay/symbolize/private.h"
#include "util/symbols/naming/names.h"
#include "util/symbols/runtime/runtime.h"

static struct source_maps *source_maps_for(const struct perf_file *file, struct locator *locator)
{
	struct source_maps *maps = source_maps_new(locator, file->diagnostics);
	bool has[TYPESCRIPT_COMPILED + 1] = { 0 };

	vector_each(timed, &file->mmaps)
		has[runtime_typescript_support(timed->map.path)] = true;
	if (has[TYPESCRIPT_COMPILED] != has[TYPESCRIPT_IN_PLACE])
		source_maps_expect_deno(maps, has[TYPESCRIPT_COMPILED]);
	return maps;
}

/* A location that a stage has made has no frame, and so gets no lines. */
static void find_lines(struct line_finder *finder, uint32_t location)
{
	struct symbolizer *symbolizer = container_of(finder, struct symbolizer, line_finder);
	uint32_t frame = *vector_slot(&symbolizer->frame_by_location, location);

	if (frame)
		symbolizer_locate(symbolizer, frame - 1, DETAIL_LINES);
}

static void free_symbolizer(struct line_finder *finder)
{
	struct symbolizer *symbolizer = container_of(finder, struct symbolizer, line_finder);

	source_maps_free(symbolizer->maps);
	vector_free(&symbolizer->declarations);
	source_reader_free(symbolizer->reader);
	source_reader_free(symbolizer->home_reader);
	vector_free(&symbolizer->found);
	vector_free(&symbolizer->by_frame);
	vector_free(&symbolizer->frame_by_location);
	vector_each(known, &symbolizer->by_object)
		free(known->functions);
	vector_free(&symbolizer->by_object);
	table_free(&symbolizer->symbols);
	table_free(&symbolizer->known_sources);
	table_free(&symbolizer->files);
	table_free(&symbolizer->missing_functions);

	vector_free(&symbolizer->sources);
	buffer_free(&symbolizer->text);
	buffer_free(&symbolizer->description);
	free(symbolizer);
}

struct symbolizer *symbolizer_new(const struct frames *frames, struct locator *locator,
				  const struct perf_file *file, struct code *code,
				  const struct symbolizer_options *options)
{
	struct symbolizer *symbolizer = must_alloc(sizeof(*symbolizer));

	*symbolizer = (struct symbolizer){
		.line_finder = { find_lines, free_symbolizer },
		.frames = frames,
		.code = code,
		.options = *options,
		.maps = options->no_source_maps ? NULL : source_maps_for(file, locator),
		.locator = locator,
		.diagnostics = file->diagnostics,
		.reader = source_reader_new(),
		.home_reader = source_reader_new(),
	};
	code_set_line_finder(code, &symbolizer->line_finder);
	return symbolizer;
}

static bool needs_sources(const struct symbolizer *symbolizer, enum detail detail)
{
	return detail == DETAIL_LINES ||
	       (detail == DETAIL_INLINED && !symbolizer->options.no_inline);
}

/* Replaces the contents of `found` with the frame's sources, whose strings are the reader's. */
static void look_up(const struct symbolizer *symbolizer, struct source_reader *reader,
		    const struct frame *frame, struct frame_lookup *lookup,
		    struct source_frames *found)
{
	struct object *object = frame->object;

	found->count = 0;
	/* In a dump or a perf map, the offset itself tells the function. */
	if (object && !object_listing(object))
		lookup->has_symbol = object_symbol(object, frame->offset, &lookup->symbol);
	if (object && frame_has_place(frame) && needs_sources(symbolizer, lookup->detail))
		object_sources(object, reader, frame->offset, lookup->detail == DETAIL_LINES,
			       found);
	lookup->source_count = found->count;
	lookup->is_done = true;
}

static const char *copy_string(struct frame_lookups *lookups, const char *text)
{
	return text ? arena_string(&lookups->strings, text, strlen(text)) : NULL;
}

void symbolizer_look_up(const struct symbolizer *symbolizer, struct source_reader *reader,
			struct frame_lookups *lookups)
{
	struct source_frames found = { 0 };

	vector_each(lookup, lookups) {
		const struct frame *frame = frame_at(symbolizer->frames, lookup->frame);

		if (!frame->object ||
		    !object_is_loaded(frame->object, needs_sources(symbolizer, lookup->detail)))
			continue;
		look_up(symbolizer, reader, frame, lookup, &found);
		lookup->first_source = lookups->sources.count;
		vector_each(source, &found) {
			source->name = copy_string(lookups, source->name);
			source->file = copy_string(lookups, source->file);
			source->home = copy_string(lookups, source->home);
			vector_push(&lookups->sources, *source);
		}
	}
	vector_free(&found);
}

void frame_lookups_free(struct frame_lookups *lookups)
{
	vector_free(lookups);
	vector_free(&lookups->sources);
	arena_free(&lookups->strings);
}

static bool is_uncertain(const struct symbolizer *symbolizer, const struct frame *frame,
			 uint32_t function)
{
	if (!frame->object)
		return false;
	if (object_listing(frame->object))
		return frame_uncertain_log(frame);
	return object_may_be_another(frame->object) &&
	       code_function(symbolizer->code, function)->key.name;
}

static uint32_t add_location(struct symbolizer *symbolizer, const struct frame *frame,
			     const struct frame_lookup *lookup)
{
	static const uint8_t marks_by_origin[] = {
		[FRAME_JOINED] = MARK_JOINED,
		[FRAME_INFERRED] = MARK_INFERRED,
		[FRAME_INFERRED_FUNCTION] = MARK_INFERRED,
		[FRAME_MISSING] = MARK_MISSING,
		[FRAME_MISSING_NATIVE] = MARK_MISSING,
	};
	struct object *object = frame->object;
	struct location location = {
		.addr = frame->addr,
		.base = object && !object_listing(object)
				? frame->addr - frame_recorded_offset(frame)
				: 0,
		.module = object ? symbolizer_module(symbolizer, object) : NO_MODULE,
		.is_return = frame->is_return,
		.marks = marks_by_origin[frame->origin],
	};

	location.function = symbolizer_function(symbolizer, frame, lookup, &location.offset);
	if (location.marks == MARK_MISSING) {
		enum role role = code_function(symbolizer->code, location.function)->role;
		/* A collector or a compiler does not call the program, though a builtin with such a
		 * role may. */
		bool is_native =
			frame->origin == FRAME_MISSING_NATIVE ||
			(!object_listing(object) && (role == ROLE_GC || role == ROLE_COMPILER));
		enum why_unnamed why = is_native ? UNNAMED_NATIVE_CALLER : UNNAMED_CALLER;

		location = (struct location){ .module = NO_MODULE,
					      .marks = MARK_MISSING,
					      .function = symbolizer_missing_function(
						      symbolizer, location.function, why) };
	} else if (is_uncertain(symbolizer, frame, location.function)) {
		location.marks |= MARK_UNCERTAIN;
	}
	if (frame->origin == FRAME_INFERRED_FUNCTION) {
		location.addr -= location.offset;
		location.offset = location.is_return = 0;
	}
	return code_add_location(symbolizer->code, &location);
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
			const struct frame_lookup *lookup, const struct source_frames *found)
{
	const struct function *function = code_function_at(symbolizer->code, location);
	size_t count = lookup->source_count;
	bool no_inline = symbolizer->options.no_inline;

	symbolizer->sources.count = 0;
	/* Without inlined frames, the function's line is that of the outermost inlined call. */
	for (size_t i = no_inline && count ? count - 1 : 0; i < count; i++) {
		const struct source_frame *one = &found->items[lookup->first_source + i];
		struct source source = symbolizer_source(symbolizer, frame->object, function, one);

		source.at = (struct position){ one->file && *one->file
						       ? symbolizer_file(symbolizer, one->file,
									 function->key.kind)
						       : NULL,
					       one->line, one->column };
		if (symbolizer->maps && source.at.file && function->key.kind == CODE_JIT)
			apply_source_map(symbolizer, &source);
		if (one->is_uncertain && !no_inline)
			code_mark_uncertain(symbolizer->code, location);
		vector_push(&symbolizer->sources, source);
	}
	if (!count)
		vector_push(&symbolizer->sources, code_holder(symbolizer->code, location));
	code_set_sources(symbolizer->code, location,
			 (struct sources){ symbolizer->sources.items, symbolizer->sources.count },
			 lookup->detail);
}

/* If `lookup->is_done`, `found` must hold the lookup's sources. Otherwise it is not read. */
static uint32_t locate(struct symbolizer *symbolizer, struct frame_lookup *lookup,
		       const struct source_frames *found)
{
	struct known_frame *known = vector_slot(&symbolizer->by_frame, lookup->frame);

	if (known->has_location && known->detail >= lookup->detail)
		return known->location;

	const struct frame *frame = frame_at(symbolizer->frames, lookup->frame);

	if (!lookup->is_done) {
		look_up(symbolizer, symbolizer->reader, frame, lookup, &symbolizer->found);
		found = &symbolizer->found;
	}
	if (!known->has_location) {
		known->location = add_location(symbolizer, frame, lookup);
		*vector_slot(&symbolizer->frame_by_location, known->location) = lookup->frame + 1;
	}
	if (lookup->detail > DETAIL_FUNCTION)
		add_sources(symbolizer, frame, known->location, lookup, found);
	known->has_location = true;
	known->detail = lookup->detail;
	return known->location;
}

uint32_t symbolizer_locate(struct symbolizer *symbolizer, uint32_t frame, enum detail detail)
{
	return locate(symbolizer, &(struct frame_lookup){ .frame = frame, .detail = detail }, NULL);
}

void symbolizer_locate_all(struct symbolizer *symbolizer, struct frame_lookups *lookups,
			   struct numbers *locations)
{
	/* Each frame would otherwise wait for memory three times in a row. */
	for (unsigned step = 0; step < PREFETCH_STEPS; step++) {
		vector_each(lookup, lookups)
			symbolizer_prefetch_function(symbolizer, lookup->frame, step);
	}
	vector_each(lookup, lookups)
		*vector_slot(locations, lookup->frame) =
			locate(symbolizer, lookup, &lookups->sources);
	lookups->count = lookups->sources.count = 0;
	arena_reset(&lookups->strings);
}

const struct frame *symbolizer_frame(struct symbolizer *symbolizer, uint32_t location)
{
	uint32_t frame = *vector_slot(&symbolizer->frame_by_location, location);
	const struct frame *found = frame ? frame_at(symbolizer->frames, frame - 1) : NULL;

	return found && frame_has_place(found) ? found : NULL;
}

uint32_t symbolizer_locate_offset(struct symbolizer *symbolizer, struct object *object,
				  uint64_t offset, enum detail detail)
{
	struct frame frame = { .addr = offset, .object = object, .offset = offset };
	struct frame_lookup lookup = { .detail = detail };

	look_up(symbolizer, symbolizer->reader, &frame, &lookup, &symbolizer->found);

	uint32_t location = add_location(symbolizer, &frame, &lookup);

	if (detail > DETAIL_FUNCTION)
		add_sources(symbolizer, &frame, location, &lookup, &symbolizer->found);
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

void symbolizer_tell_functions_apart(struct symbolizer *symbolizer)
{
	code_tell_functions_apart(symbolizer->code, symbolizer->declarations.items,
				  symbolizer->declarations.count);
}

struct source_maps *symbolizer_source_maps(const struct symbolizer *symbolizer)
{
	return symbolizer->maps;
}

bool symbolizer_may_be_outdated(const struct symbolizer *symbolizer)
{
	return diagnostics_count(symbolizer->diagnostics, FINDING_OBJECT_REPLACED) ||
	       diagnostics_count(symbolizer->diagnostics, FINDING_SOURCE_MAP_STALE);
}

bool symbolizer_is_outdated(struct symbolizer *symbolizer, uint32_t location)
{
	const struct frame *frame = symbolizer_frame(symbolizer, location);
	const struct function *function = code_function_at(symbolizer->code, location);
	struct position home = code_definition(symbolizer->code, function->definition)->at;

	if (function->key.kind != CODE_JIT)
		return frame && frame->object && object_is_replaced(frame->object);
	/*
	 * Only a function with a column can have a source map. A map that was applied is up to
	 * date.
	 */
	return symbolizer->maps && home.file && home.column &&
	       !source_is_mapped(symbolizer->code,
				 &(struct source){ function->key.name,
						   .definition = function->definition }) &&
	       source_maps_is_stale(symbolizer->maps, home.file);
}
