// SPDX-License-Identifier: GPL-2.0-only
/* Reads the lines, and makes the files. */
#include "format/text/build.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "format/io/path.h"
#include "format/io/progress.h"
#include "format/io/temporary.h"
#include "format/text/text.h"

/* Where the output goes. */
struct target {
	const char *path;
	char *staging;	      /* a temporary directory, or NULL */
	struct output stream; /* gets the staged file, whose header is known last */
	bool is_directory;
};

static void target_free(struct target *target)
{
	output_free(&target->stream);
	temporary_remove(target->staging);
}

static void builder_free(struct builder *b)
{
	vector_each(event, &b->events)
		buffer_free(&event->bytes);
	vector_each(feature, &b->features)
		buffer_free(&feature->bytes);
	vector_free(&b->events);
	vector_free(&b->features);
	buffer_free(&b->assembler.bytes);
	buffer_free(&b->assembler.path);
	output_free(&b->out);
}

void build_write(struct builder *b)
{
	output_write(&b->out, b->assembler.bytes.data, b->assembler.bytes.size);
	b->assembler.bytes.size = 0;
}

static bool open_staged(struct builder *b, const struct target *target, const char *name)
{
	SCOPED_FREE char *path = path_join(target->staging, name);

	return output_create(&b->out, path, b->assembler.err);
}

static bool open_target(struct builder *b, struct target *target)
{
	struct error *err = b->assembler.err;
	SCOPED_FREE char *scratch = path_join(temporary_root(), "pjit");

	if (target->is_directory && !strcmp(target->path, "-"))
		return fail_in_field(&b->assembler, "directory", "cannot go to standard output");
	if (!target->is_directory) {
		if (!output_open(&b->out, target->path, MODE_PRIVATE, err))
			return false;
		if (!output_is_stream(&b->out) || b->format != TEXT_PERF_FILE)
			return true;
		target->stream = b->out;
		b->out = (struct output){ 0 };
	}

	SCOPED_FREE char *path = path_without_end_slashes(target->path);

	target->staging = temporary_directory(target->is_directory ? path : scratch, err);
	return target->staging && open_staged(b, target, "data");
}

static bool end_file(struct builder *b)
{
	if (b->format == TEXT_PERF_FILE)
		build_file_end(b);

	bool ok = output_commit(&b->out, b->assembler.err);

	output_free(&b->out);
	return ok;
}

static bool commit_target(struct target *target, struct error *err)
{
	if (target->is_directory)
		return !rename(target->staging, target->path) ||
		       fail_errno(err, target->path, "create the directory");
	if (!target->staging)
		return true;

	SCOPED_FREE char *path = path_join(target->staging, "data");
	SCOPED(input) staged = { 0 };
	struct window window = { 0 };

	if (!input_open(&staged, path, err))
		return false;
	for (struct cursor c = input_cursor(&staged, false); c.left;) {
		struct cursor chunk = cursor_take(&c, min_u64(c.left, MIB));

		window_touch(&window, &staged, chunk.data, chunk.left);
		output_write(&target->stream, chunk.data, chunk.left);
	}
	return output_commit(&target->stream, err);
}

static bool read_format(struct builder *b, json_t *line)
{
	static const char *const formats[] = { "perf.data", "pipe", "records", "jitdump", "bytes" };
	json_auto_t *version = take_value(line, "pjit");
	json_auto_t *format = take_value(line, "format");
	json_auto_t *order = take_value(line, "byte_order");
	struct assembler *a = &b->assembler;

	if (!version)
		return fail_in_field(a, "pjit",
				     "is missing; a text begins with {\"pjit\":%d,\"format\":...}",
				     TEXT_VERSION);
	if (json_integer_value(version) != TEXT_VERSION)
		return fail_in_field(a, "pjit", "this pjit reads only version %d of the text",
				     TEXT_VERSION);
	if (order && !is_word(order, "big") && !is_word(order, "little"))
		return fail_in_field(a, "byte_order", "needs \"little\" or \"big\"");
	a->bytes.swap = is_word(order, "big") != HOST_IS_BIG_ENDIAN;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		b->format = (enum text_format)i;
		if (is_word(format, formats[i]))
			return true;
	}
	return fail_in_field(a, "format", "needs perf.data, pipe, records, jitdump or bytes");
}

static bool build_first_line(struct builder *b, struct target *target, json_t *line)
{
	if (!read_format(b, line) ||
	    !take_flag(&b->assembler, line, "directory", &target->is_directory) ||
	    !open_target(b, target))
		return false;
	if (b->format == TEXT_PERF_PIPE) {
		buffer_u64(&b->assembler.bytes, PERF_MAGIC);
		buffer_u64(&b->assembler.bytes, PERF_PIPE_HEADER_SIZE);
	}
	if (b->format == TEXT_PERF_FILE)
		return build_file_begin(b, line);
	return b->format != TEXT_JITDUMP || build_jit_begin(b, line);
}

static bool begin_part(struct builder *b, const struct target *target, json_t *line)
{
	uint64_t number = 0;

	if (!target->is_directory)
		return fail_in_field(&b->assembler, "record",
				     "a part needs \"directory\":true in the first line");
	if (!take_number(&b->assembler, line, &(struct field)U32("number", ), &number) ||
	    !end_file(b))
		return false;

	SCOPED_FREE char *name = must_format("data.%" PRIu64, number);

	b->format = TEXT_PERF_RECORDS;
	if (open_staged(b, target, name))
		return true;
	return b->assembler.err->system_error == EEXIST &&
	       fail_in_field(&b->assembler, "number", "there is such a part already");
}

static bool build_later_line(struct builder *b, const struct target *target, json_t *line)
{
	json_auto_t *kind = take_value(line, "record");

	if (!kind)
		return fail_in_field(&b->assembler, "record", "is missing");
	if (is_word(kind, "part"))
		return begin_part(b, target, line);
	if (b->format == TEXT_PERF_FILE)
		return build_file_line(b, kind, line);
	if (is_word(kind, "bytes"))
		return take_bytes(&b->assembler, line, "data");
	if (b->format == TEXT_BYTES)
		return fail_in_field(&b->assembler, "record", "this format has only \"bytes\"");
	if (b->format == TEXT_JITDUMP)
		return build_jit_line(b, kind, line);
	if (b->format == TEXT_PERF_RECORDS && is_word(kind, "event"))
		return build_event(b, line);
	return build_record(b, kind, line);
}

static bool build_line(struct builder *b, struct target *target, struct cursor text)
{
	struct assembler *a = &b->assembler;
	json_error_t cause;
	json_auto_t *line =
		json_loadb((const char *)text.data, text.left, JSON_REJECT_DUPLICATES, &cause);

	if (!line)
		return fail_in_field(a, NULL, "column %d: %s%s", cause.column, cause.text,
				     json_error_code(&cause) == json_error_numeric_overflow
					     ? "; put a number of 64 bits in quotes"
					     : "");
	if (!json_is_object(line))
		return fail_in_field(a, NULL, "each line needs to be an object");
	if (!(b->out.name ? build_later_line(b, target, line) : build_first_line(b, target, line)))
		return false;
	build_write(b);
	return check_all_taken(a, line) && output_check(&b->out, a->err);
}

bool text_build(const struct input *text, const char *path, struct error *err)
{
	SCOPED(target) target = { .path = path };
	SCOPED(builder) b = { .assembler = { .file = text->name, .err = err } };
	struct window window = { 0 };

	for (struct cursor rest = input_cursor(text, false); rest.left;) {
		struct cursor line = cursor_line(&rest), content = line;

		b.assembler.line++;
		window_touch(&window, text, line.data, line.left);
		progress_post("building", text->size - rest.left, text->size);
		cursor_skip_blanks(&content);
		if (content.left && content.data[0] != '#' && !build_line(&b, &target, line))
			return false;
	}
	if (!b.out.name)
		return fail_at(err, FINDING_NONE, whole_file(text->name), "the text is empty");
	return end_file(&b) && commit_target(&target, err);
}
