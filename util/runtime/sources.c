// SPDX-License-Identifier: GPL-2.0-only
#include "util/runtime/sources.h"

#include "util/runtime/runtime.h"

void jit_reader_lookup(struct jit_reader *reader, const struct jit_code *code, uint64_t offset,
		       struct source_frames *frames)
{
	struct source_frame frame = { 0 };

	if (reader->lines_of != code)
		runtime_read_lines(&reader->lines, code);
	reader->lines_of = code;

	const struct jit_line *row = jit_lines_find(&reader->lines, offset);

	if (row) {
		reader->file.size = 0;
		buffer_file_name(&reader->file, &row->file);
		frame.file = buffer_terminated(&reader->file);
		frame.line = row->line;
	}
	vector_push(frames, frame);
}

void jit_reader_free(struct jit_reader *reader)
{
	jit_lines_free(&reader->lines);
	buffer_free(&reader->file);
}
