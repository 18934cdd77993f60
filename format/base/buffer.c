// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_uleb(struct buffer *b, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_u8(b, value | 0x80);
	buffer_u8(b, value);
}

void buffer_sleb(struct buffer *b, int64_t value)
{
	for (; value < -64 || value >= 64; value >>= 7)
		buffer_u8(b, value | 0x80);
	buffer_u8(b, value & 0x7f);
}

void buffer_vprintf(struct buffer *b, const char *format, va_list args)
{
	char *text;
	int length = vasprintf(&text, format, args);

	if (length < 0)
		memory_exhausted();
	buffer_bytes(b, text, length);
	free(text);
}

void buffer_printf(struct buffer *b, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buffer_vprintf(b, format, args);
	va_end(args);
}

static inline void put_number(struct buffer *b, uint64_t value, unsigned base, size_t width,
			      char fill)
{
	char digits[20];
	size_t count = 0;

	do {
		digits[sizeof(digits) - ++count] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	if (width > count)
		memset(buffer_extend(b, width - count), fill, width - count);
	buffer_bytes(b, digits + sizeof(digits) - count, count);
}

void buffer_decimal(struct buffer *b, uint64_t value, size_t width, char fill)
{
	put_number(b, value, 10, width, fill);
}

void buffer_hex(struct buffer *b, uint64_t value, size_t width, char fill)
{
	put_number(b, value, 16, width, fill);
}

const char *buffer_terminated(struct buffer *b)
{
	buffer_u8(b, 0);
	b->size--;
	return (const char *)b->data;
}

void buffer_free(struct buffer *b)
{
	free(b->data);
	*b = (struct buffer){ .swap = b->swap };
}
