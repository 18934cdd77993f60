// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/runtime/sources.h"

#include "util/symbols/runtime/claims.h"
#include "util/symbols/runtime/dialect.h"

/*
 * This many rows take 12 MiB. Samples jump between functions, so a reader that kept only the last
 * function's rows would decode again for each sample.
 */
#define MOST_ROWS_KEPT (1 << 18)
#define NAMES_TRIED 64

static enum entry_meaning meaning_of(const struct jit_name *parts)
{
	return parts->runtime && parts->runtime->entry_meaning
		       ? parts->runtime->entry_meaning(parts)
		       : ENTRIES_START;
}

static bool may_inline(const struct jit_name *parts)
{
	return parts->runtime && parts->runtime->find_inlined &&
	       meaning_of(parts) != ENTRIES_UNPLACED;
}

enum entry_meaning jit_name_entry_meaning(const char *name)
{
	struct jit_name parts = jit_name_split(name);

	return meaning_of(&parts);
}

bool jit_code_may_inline(const struct jit_code *code)
{
	if (!code->debug_record)
		return false;

	struct jit_name parts = jit_name_split(code->name);

	return may_inline(&parts);
}

void jit_prepare_inlined(const struct jit_listing *listing)
{
	size_t tries = 0;

	/* One runtime writes a dump, so a few names tell whether it is one that inlines. */
	vector_each(code, &listing->codes) {
		const struct runtime *runtime =
			code->debug_record ? jit_name_split(code->name).runtime : NULL;

		if (runtime && runtime->make_claims)
			claims_of(listing);
		if ((runtime && runtime->make_claims) ||
		    (tries += code->debug_record != NULL) == NAMES_TRIED)
			return;
	}
}

/* One row for the whole code, with its file alone. */
static void read_unplaced(struct jit_lines *lines, const struct jit_code *code,
			  const struct jit_name *parts)
{
	struct jit_file_name file = { parts->file.text, parts->file.length, false };

	if (!file.length) {
		jit_lines_read_raw(lines, code);
		if (!lines->rows.count)
			return;
		file = lines->rows.items[0].file;
	}
	lines->rows.count = 0;
	lines->own_file = file;
	vector_push(&lines->rows, (struct jit_line){ .file = file });
}

void runtime_read_lines(struct jit_lines *lines, const struct jit_code *code)
{
	lines->rows.count = lines->calls.count = 0;
	if (!code->debug_record)
		return;

	struct jit_name parts = jit_name_split(code->name);
	enum entry_meaning meaning = meaning_of(&parts);
	bool has_columns = parts.runtime && parts.runtime->has_columns;

	if (meaning == ENTRIES_UNPLACED)
		read_unplaced(lines, code, &parts);
	else if (meaning == ENTRIES_END)
		jit_lines_read_ends(lines, code);
	else
		jit_lines_read(lines, code);
	vector_each(row, &lines->rows) {
		if (!has_columns || !row->line || row->column > INT32_MAX)
			row->column = 0;
	}
	if (lines->rows.count && may_inline(&parts))
		parts.runtime->find_inlined(lines, code, &parts);
}

static void forget(struct jit_reader *reader)
{
	table_free(&reader->decoded);
	arena_free(&reader->rows);
	*reader = (struct jit_reader){ .scratch = reader->scratch,
				       .file = reader->file,
				       .own_file = reader->own_file };
}

bool jit_reader_has_lines(const struct jit_reader *reader, const struct jit_code *code)
{
	return table_find(&reader->decoded, code);
}

static const struct jit_lines *lines_of(struct jit_reader *reader, const struct jit_code *code)
{
	/*
	 * One large function can have more than MOST_ROWS_KEPT rows, and must not be decoded again
	 * for each lookup.
	 */
	if (reader->row_count > MOST_ROWS_KEPT && !jit_reader_has_lines(reader, code))
		forget(reader);

	size_t known = reader->decoded.count;
	struct jit_lines *lines = &table_get(&reader->decoded, code)->lines;

	if (reader->decoded.count == known)
		return lines;
	runtime_read_lines(&reader->scratch, code);

	size_t count = reader->scratch.rows.count;

	reader->row_count += count + reader->scratch.calls.count + 1;
	if (count) {
		*lines = reader->scratch;
		lines->rows.items = arena_copy(&reader->rows, lines->rows.items,
					       count * sizeof(*lines->rows.items));
		if (lines->calls.count)
			lines->calls.items =
				arena_copy(&reader->rows, lines->calls.items,
					   lines->calls.count * sizeof(*lines->calls.items));
	}
	return lines;
}

static const char *file_text(struct buffer *text, const struct jit_file_name *file)
{
	if (!file->length)
		return NULL;
	text->size = 0;
	buffer_file_name(text, file);
	return buffer_terminated(text);
}

const char *jit_reader_file_in_name(struct jit_reader *reader, const char *name)
{
	struct span file = jit_name_split(name).file;

	return file_text(&reader->own_file,
			 &(struct jit_file_name){ file.text, file.length, false });
}

void jit_reader_lookup(struct jit_reader *reader, const struct jit_code *code, uint64_t offset,
		       struct source_frames *frames)
{
	const struct jit_lines *lines = code->debug_record ? lines_of(reader, code) : NULL;
	const struct jit_line *row = lines ? jit_lines_find(lines, offset) : NULL;

	if (!row) {
		bool has_rows = lines && lines->rows.count;

		vector_push(frames,
			    (struct source_frame){
				    .file = has_rows ? jit_reader_file_in_name(reader, code->name)
						     : NULL });
		return;
	}
	vector_push(frames,
		    (struct source_frame){ row->inlined_name, file_text(&reader->file, &row->file),
					   row->line, row->column, row->is_inlined,
					   .is_uncertain = row->may_be_inlined });
	for (uint32_t number = row->call; number;) {
		const struct jit_call *call = &lines->calls.items[number - 1];

		number = call->outer;
		vector_push(frames, (struct source_frame){
					    number ? lines->calls.items[number - 1].callee : NULL,
					    call->file.length ? call->file.text : NULL, call->line,
					    .is_inlined = number });
	}
	if (row->is_inlined && !row->call)
		vector_push(frames, (struct source_frame){ .file = file_text(&reader->own_file,
									     &lines->own_file) });
}

void jit_reader_free(struct jit_reader *reader)
{
	forget(reader);
	jit_lines_free(&reader->scratch);
	buffer_free(&reader->file);
	buffer_free(&reader->own_file);
}
