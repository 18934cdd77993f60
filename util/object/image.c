// SPDX-License-Identifier: GPL-2.0-only
/* JIT code in an ELF file that perf inject or pjit inject wrote. */
#include "format/image/debug_writer.h"
#include "format/io/path.h"
#include "util/object/find_binary.h"

/* An injected recording and its images may have moved together. */
static void add_moved_images(const struct object *object, struct strings *paths)
{
	const struct search *search = object->objects->search;
	SCOPED_FREE char *directory = path_directory(object->path);
	SCOPED(strings) roots = { 0 };
	const char *name = path_name(object->path);

	strings_add(paths, "%s.jit/%s", search->recording, name);
	search_jit_roots(search, &roots);
	vector_each(root, &roots) {
		strings_add(paths, "%s/%s/%s", *root, path_name(directory), name);
		strings_add(paths, "%s/%s", *root, name);
	}
}

static void find(struct object *object)
{
	SCOPED(strings) candidates = { 0 };

	add_recorded_path(object, &candidates);
	add_moved_images(object, &candidates);
	add_paths_by_id(object, "/elf", &candidates);
	try_binaries(object, &candidates);
}

static void load_symbols(struct object *object)
{
	native_read_symbols(object);
	native_finish_symbols(object);
	native_explain_missing(object);
}

static void sources(struct object *object, struct source_reader *reader, uint64_t offset,
		    bool with_lines, struct source_frames *frames)
{
	size_t first = frames->count;

	if (!perf_image_sources(object, &reader->biases, offset, frames))
		native_sources(object, reader, offset, with_lines, frames);
	for (size_t i = first; i < frames->count; i++) {
		struct source_frame *frame = &frames->items[i];

		if (frame->file && !strcmp(frame->file, JIT_IMAGE_NO_FILE))
			frame->file = NULL;
		if (frame->name && !strcmp(frame->name, JIT_IMAGE_NO_NAME))
			frame->name = NULL;
		/* A row of line 0 gives no file, but the dump did. */
		if (with_lines && !frame->file && frame->name && !frame->is_inlined)
			frame->file = jit_reader_file_in_name(&reader->jit, frame->name);
	}
}

const struct object_kind image_kind = {
	.traits = { CODE_JIT, .is_injected = true },
	.find = find,
	.load_symbols = load_symbols,
	.has_dwarf = true,
	.symbol = native_symbol,
	.why_unnamed = native_why_unnamed,
	.sources = sources,
	.read = native_read,
	.rule = native_eh_frame_rule,
	.id_to_record = native_id,
};
