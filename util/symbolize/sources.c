// SPDX-License-Identifier: GPL-2.0-only
/* The symbolizer's second half: a frame's file, line and inlined frames. */
#include "format/image/debug_writer.h"
#include "format/jit/dump.h"
#include "util/runtime/runtime.h"
#include "util/symbolize/symbolizer.h"

static struct sources jit_source(struct symbolizer *symbolizer, const struct frame *frame)
{
	const struct jit_code *code = frame_code(frame);

	if (code->debug_record)
		window_set_touch(&symbolizer->windows, jit_log_of(code)->id, &code->listing->input,
				 code->debug_record, 0);
	symbolizer->found.count = 0;
	jit_reader_lookup(&symbolizer->reader, code, frame_lookup_addr(frame) - code->addr,
			  &symbolizer->found);
	return (struct sources){ symbolizer->found.items, symbolizer->found.count };
}

static struct source_frame image_source(struct symbolizer *symbolizer, const struct frame *frame)
{
	struct object *image = frame_object(frame);
	struct source_frame source = { 0 };
	int32_t bias = symbolizer->options.line_bias;
	uint64_t elf_addr;
	struct debug_info *debug =
		frame_elf_addr(frame, &elf_addr) ? object_debug_info(image) : NULL;

	if (debug && is_written_by_perf(debug)) {
		if (bias == JIT_BIAS_DETECT)
			bias = perf_image_bias(&symbolizer->biases, symbolizer->frames->machine,
					       image);
		perf_image_line(debug, image->file.text.elf_addr, elf_addr, bias, &source);
	} else if (debug) {
		symbolizer->found.count = 0;
		debug_info_lookup(debug, elf_addr, true, &symbolizer->found);
		source = *vector_last(&symbolizer->found);
	}
	return source;
}

static bool has_sources(struct symbolizer *symbolizer, uint32_t frame, bool with_lines)
{
	const struct frame_names *names = vector_slot(&symbolizer->by_frame, frame);

	return names->sources && (names->has_lines || !with_lines);
}

/* The frame must have been named. */
static void keep_sources(struct symbolizer *symbolizer, uint32_t frame, struct sources found,
			 bool with_lines)
{
	struct frame_names *names = &symbolizer->by_frame.items[frame];
	const char *own_name = function_at(symbolizer, names->function - 1)->name;
	/* Without inlined frames, the function's line is that of the outermost inlined call. */
	size_t count = symbolizer->options.no_inline || !found.count ? 1 : found.count;
	struct source_frame *kept = arena_alloc(&symbolizer->arena, count * sizeof(*kept));

	for (size_t i = 0; i < count; i++) {
		struct source_frame *source = &kept[i];

		if (found.count)
			*source = found.items[found.count - count + i];

		bool has_file = source->file && *source->file &&
				strcmp(source->file, JIT_IMAGE_NO_FILE) != 0;

		source->file = has_file ? pool_string(&symbolizer->strings, source->file) : NULL;
		source->name = !source->is_inlined && own_name
				       ? own_name
				       : symbolizer_shown_name(symbolizer, source->name);
	}
	names->sources = kept;
	names->source_count = count;
	names->has_lines = with_lines;
}

/* False if a native file's DWARF has nothing to add to the frame. */
static bool plan_lookup(struct symbolizer *symbolizer, uint32_t number, bool with_lines,
			struct lookup *lookup)
{
	const struct frame *frame = frame_at(symbolizer->frames, number);
	struct object *object = frame_object(frame);

	*lookup = (struct lookup){ object, .frame = number, .with_lines = with_lines };
	return object && object->kind != OBJECT_JIT_IMAGE &&
	       (with_lines || !symbolizer->options.no_inline) &&
	       frame_elf_addr(frame, &lookup->elf_addr);
}

void sources_ask(struct symbolizer *symbolizer, uint32_t frame, bool with_lines)
{
	struct lookup lookup;

	if (plan_lookup(symbolizer, frame, with_lines, &lookup) &&
	    !has_sources(symbolizer, frame, with_lines))
		lookup_queue_add(&symbolizer->lookups, lookup);
}

bool sources_collect(struct symbolizer *symbolizer, uint64_t asked, bool wait)
{
	while (symbolizer->lookups.answered < asked) {
		const struct lookup_batch *batch = lookup_queue_take(&symbolizer->lookups, wait);

		if (!batch)
			return false;
		vector_each(lookup, &batch->lookups) {
			struct sources found = { 0 };

			if (lookup->count)
				found = (struct sources){ &batch->found.items[lookup->start],
							  lookup->count };
			frame_names(symbolizer, lookup->frame);
			if (!has_sources(symbolizer, lookup->frame, lookup->with_lines))
				keep_sources(symbolizer, lookup->frame, found, lookup->with_lines);
		}
	}
	return true;
}

static struct sources look_up_now(struct symbolizer *symbolizer, const struct lookup *lookup)
{
	sources_collect(symbolizer, sources_asked(symbolizer), true);

	struct debug_info *debug = object_debug_info(lookup->object);

	symbolizer->found.count = 0;
	if (debug)
		debug_info_lookup(debug, lookup->elf_addr, lookup->with_lines, &symbolizer->found);
	return (struct sources){ symbolizer->found.items, symbolizer->found.count };
}

static void find_sources(struct symbolizer *symbolizer, uint32_t number, bool with_lines)
{
	const struct frame *frame = frame_at(symbolizer->frames, number);
	const struct object *object = frame_object(frame);
	struct source_frame only = { 0 };
	struct sources found = { &only, 1 };
	struct lookup lookup;

	frame_names(symbolizer, number);
	if (plan_lookup(symbolizer, number, with_lines, &lookup))
		found = look_up_now(symbolizer, &lookup);
	else if (with_lines && frame_code(frame))
		found = jit_source(symbolizer, frame);
	else if (with_lines && object && object->kind == OBJECT_JIT_IMAGE)
		only = image_source(symbolizer, frame);
	keep_sources(symbolizer, number, found, with_lines);
}

struct sources frame_sources(struct symbolizer *symbolizer, uint32_t number, bool with_lines)
{
	if (unlikely(!has_sources(symbolizer, number, with_lines)))
		find_sources(symbolizer, number, with_lines);

	const struct frame_names *names = &symbolizer->by_frame.items[number];

	return (struct sources){ names->sources, names->source_count };
}
