// SPDX-License-Identifier: GPL-2.0-only
#include "format/text/printer.h"

#include "format/base/escape.h"
#include "format/io/progress.h"
#include "format/text/text.h"

/* Many JSON readers keep numbers as doubles. */
#define LARGEST_EXACT (UINT64_C(1) << 53)
#define SHORTEST_ZERO_RUN 32
#define BYTES_IN_LINE 4096

void print_key(struct printer *p, const char *key)
{
	struct buffer *b = &p->out->buffer;
	uint8_t last = b->data[b->size - 1];

	if (last != '{' && last != '[')
		buffer_u8(b, ',');
	if (key) {
		buffer_u8(b, '"');
		buffer_text(b, key);
		buffer_text(b, "\":");
	}
}

/* Takes the bits that have a name out of *value. False if there are none. */
static bool put_names(struct buffer *b, const struct value_name *names, uint64_t *value)
{
	uint64_t whole = *value;
	bool any = false;

	for (; names && names->name; names++) {
		if ((whole & names->mask) != names->value)
			continue;
		buffer_u8(b, any ? '|' : '"');
		buffer_text(b, names->name);
		*value &= ~names->mask;
		any = true;
	}
	return any;
}

void print_number(struct printer *p, const struct field *field, uint64_t value)
{
	struct buffer *b = &p->out->buffer;
	uint64_t sign = UINT64_C(1) << (8 * field->size - 1), magnitude = (sign << 1) - value;

	print_key(p, field->name);
	if (put_names(b, field->names, &value)) {
		if (value) {
			buffer_text(b, "|0x");
			buffer_hex(b, value, 0, 0);
		}
		buffer_u8(b, '"');
	} else if (field->style == STYLE_SIGNED && value & sign && magnitude < LARGEST_EXACT) {
		buffer_u8(b, '-');
		buffer_decimal(b, magnitude, 0, 0);
	} else if (value >= LARGEST_EXACT || (value && field->style >= STYLE_HEX)) {
		buffer_text(b, "\"0x");
		buffer_hex(b, value, 0, 0);
		buffer_u8(b, '"');
	} else {
		buffer_decimal(b, value, 0, 0);
	}
}

void print_decimal(struct printer *p, const char *key, uint64_t value)
{
	print_number(p, &(struct field)U64(key, ), value);
}

void print_word(struct printer *p, const char *key, const char *word)
{
	print_key(p, key);
	buffer_json(&p->out->buffer, word);
}

void print_true(struct printer *p, const char *key)
{
	print_key(p, key);
	buffer_text(&p->out->buffer, "true");
}

static void put_hex(struct buffer *b, const uint8_t *bytes, size_t size)
{
	uint8_t *text = buffer_extend(b, 2 * size + 2);

	*text++ = '"';
	for (size_t i = 0; i < size; i++) {
		*text++ = "0123456789abcdef"[bytes[i] >> 4];
		*text++ = "0123456789abcdef"[bytes[i] & 15];
	}
	*text = '"';
}

void print_bytes(struct printer *p, const char *key, struct cursor bytes)
{
	struct buffer *b = &p->out->buffer;
	size_t used = bytes.left;

	while (used && !bytes.data[used - 1])
		used--;
	print_key(p, key);
	if (!used) {
		buffer_decimal(b, bytes.left, 0, 0);
	} else if (bytes.left - used < SHORTEST_ZERO_RUN) {
		put_hex(b, bytes.data, bytes.left);
	} else {
		buffer_u8(b, '[');
		put_hex(b, bytes.data, used);
		print_decimal(p, NULL, bytes.left - used);
		buffer_u8(b, ']');
	}
}

void print_name(struct printer *p, const char *key, struct cursor bytes, size_t usual_size)
{
	struct cursor rest = bytes;
	const char *name = cursor_string(&rest);

	if (!rest.overrun && bytes.left == usual_size && cursor_is_zeros(rest) &&
	    is_plain_text(name, strlen(name))) {
		print_word(p, key, name);
		return;
	}
	print_key(p, key);
	buffer_u8(&p->out->buffer, '{');
	print_bytes(p, "bytes", bytes);
	buffer_u8(&p->out->buffer, '}');
}

void print_line_begin(struct printer *p, const char *record)
{
	p->implied_count = 0;
	buffer_u8(&p->out->buffer, '{');
	if (record)
		print_word(p, "record", record);
}

void print_line_end(struct printer *p)
{
	buffer_text(&p->out->buffer, "}\n");
	output_drain(p->out);
}

void print_first_line_begin(struct printer *p, const char *format, bool swap)
{
	print_line_begin(p, NULL);
	print_decimal(p, "pjit", TEXT_VERSION);
	print_word(p, "format", format);
	if (swap != HOST_IS_BIG_ENDIAN)
		print_word(p, "byte_order", "big");
}

void print_visit(struct printer *p, const struct input *input, struct cursor bytes)
{
	window_touch(&p->window, input, bytes.data, bytes.left);
	progress_post("printing", bytes.data - input->data, input->size);
}

void print_byte_lines(struct printer *p, const char *record, const struct input *input,
		      struct cursor bytes)
{
	while (bytes.left && !p->out->failure) {
		struct cursor line = cursor_take(&bytes, min_u64(bytes.left, BYTES_IN_LINE));

		print_visit(p, input, line);
		print_line_begin(p, record);
		print_bytes(p, "data", line);
		print_line_end(p);
	}
}
