// SPDX-License-Identifier: GPL-2.0-only
#include "format/trace/format.h"

#include <limits.h>

#include "format/base/limits.h"
#include "format/io/path.h"

static uint64_t number_after(const char *line, const char *label)
{
	const char *found = strstr(line, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* As in "__data_loc char[] name;\toffset:24;\tsize:4;\tsigned:0;". */
static void add_field(struct trace_format *format, char *declaration)
{
	char *end = strchr(declaration, ';');

	if (!end)
		return;

	struct trace_field field = {
		.offset = min_u64(number_after(end, "offset:"), UINT32_MAX),
		.size = min_u64(number_after(end, "size:"), UINT32_MAX),
		.is_signed = number_after(end, "signed:"),
		.is_relative = starts_with(declaration, "__rel_loc"),
	};

	*end = '\0';
	field.is_dynamic = field.is_relative || starts_with(declaration, "__data_loc");
	field.is_array = field.is_dynamic || strchr(declaration, '[');
	while (ends_with(declaration, "]") && (end = strrchr(declaration, '[')))
		*end = '\0';

	char *name = declaration + strlen(declaration);

	while (name > declaration && !strchr(" *]", name[-1]))
		name--;
	field.name = must_strdup(name);
	*name = '\0';
	field.is_pointer = strchr(declaration, '*');
	field.is_text = field.is_array && strstr(declaration, "char");
	vector_push(&format->fields, field);
}

static void format_free(struct trace_format *format)
{
	vector_each(field, &format->fields)
		free(field->name);
	vector_free(&format->fields);
	free(format->name);
}

static void read_lines(struct trace_format *format)
{
	for (struct cursor text = format->text; text.left;) {
		struct cursor bytes = cursor_line(&text);

		cursor_skip_blanks(&bytes);

		SCOPED_FREE char *line = must_strndup((const char *)bytes.data, bytes.left);

		if (starts_with(line, "print fmt:"))
			break;
		if (starts_with(line, "field:"))
			add_field(format, line + strlen("field:"));
		else if (starts_with(line, "name: ") && !format->name)
			format->name = must_strdup(line + strlen("name: "));
		else if (starts_with(line, "ID: "))
			format->id = number_after(line, "ID: ");
		else if (!*line && !format->common_count)
			format->common_count = format->fields.count;
	}
}

static void read_system(struct trace_formats *formats, const struct perf_file *file,
			struct cursor *c, const char *system)
{
	for (uint32_t count = cursor_u32(c); count && !c->overrun; count--) {
		struct trace_format format = { .system = system,
					       .text = cursor_take(c, cursor_u64(c)) };

		if (format.text.left < LIMIT_NAME_LENGTH)
			read_lines(&format);
		if (format.text.left >= LIMIT_NAME_LENGTH ||
		    format.fields.count > LIMIT_TRACE_FIELDS) {
			diagnose(
				file->diagnostics, FINDING_LIMIT,
				file->features[FEATURE_TRACING_DATA].place,
				"a tracepoint's format is skipped: it has over %d fields or %d bytes",
				LIMIT_TRACE_FIELDS, LIMIT_NAME_LENGTH - 1);
		} else if (format.name) {
			vector_push(&formats->by_id, format);
			continue;
		}
		format_free(&format);
	}
}

static bool skip_section(struct cursor *c, const char *name)
{
	bool is_there = !strcmp(cursor_string(c), name);

	cursor_skip(c, cursor_u64(c));
	return is_there;
}

static int compare_formats(const void *left, const void *right)
{
	const struct trace_format *a = left, *b = right;

	return compare_u64(a->id, b->id)
		       ?: compare_u64((uintptr_t)b->text.data, (uintptr_t)a->text.data);
}

bool trace_formats_read(struct trace_formats *formats, const struct perf_file *file)
{
	struct cursor c = file->features[FEATURE_TRACING_DATA].content;
	struct cursor magic = cursor_take(&c, 10);

	if (magic.overrun || memcmp(magic.data, "\x17\x08\x44tracing", magic.left) != 0)
		return false;
	cursor_string(&c);
	c.swap = formats->swap = (cursor_u8(&c) != 0) != HOST_IS_BIG_ENDIAN;
	formats->long_size = cursor_u8(&c) == 4 ? 4 : 8;
	formats->page_size = cursor_u32(&c);
	/* The two headers describe ftrace's ring buffer, which perf does not use. */
	if (!skip_section(&c, "header_page") || !skip_section(&c, "header_event"))
		return false;
	read_system(formats, file, &c, "ftrace");
	for (uint32_t systems = cursor_u32(&c); systems && !c.overrun; systems--) {
		const char *system = cursor_string(&c);

		if (strnlen(system, NAME_MAX + 1) > NAME_MAX)
			cursor_fail(&c);
		read_system(formats, file, &c, system);
	}
	vector_sort(&formats->by_id, compare_formats);
	cursor_skip(&c, cursor_u32(&c));
	formats->printk_formats = cursor_take(&c, cursor_u32(&c));
	return !c.overrun;
}

void trace_formats_free(struct trace_formats *formats)
{
	vector_each(format, &formats->by_id)
		format_free(format);
	vector_free(&formats->by_id);
}

const struct trace_format *trace_format_of(const struct trace_formats *formats,
					   const struct perf_event *event)
{
	size_t count = vector_count_up_to(&formats->by_id, id, event->config);

	if (event->type != EVENT_TRACEPOINT || !count ||
	    formats->by_id.items[count - 1].id != event->config)
		return NULL;
	return &formats->by_id.items[count - 1];
}

struct cursor trace_field_bytes(const struct trace_formats *formats,
				const struct trace_field *field, struct cursor raw)
{
	raw.swap = formats->swap;

	struct cursor bytes = cursor_slice(raw, field->offset, field->size);

	if (!field->is_dynamic)
		return field->size ? bytes : cursor_from(raw, field->offset);

	uint32_t location = cursor_u32(&bytes);
	uint64_t origin = field->is_relative ? field->offset + 4ULL : 0;

	return bytes.overrun ? bytes
			     : cursor_slice(raw, origin + (location & 0xffff), location >> 16);
}

bool trace_format_fits(const struct trace_formats *formats, const struct trace_format *format,
		       struct cursor raw)
{
	vector_each(field, &format->fields) {
		if (trace_field_bytes(formats, field, raw).overrun)
			return false;
	}
	return true;
}
