// SPDX-License-Identifier: GPL-2.0-only
/* Bytes under construction: the cursor's counterpart. A zeroed buffer has the host's byte order. */
#pragma once

#include <stdarg.h>

#include "format/base/vector.h"

struct buffer {
	uint8_t *data;
	size_t size;
	size_t capacity;
	bool swap;
};

/* Adds `size` bytes for the caller to fill. */
static inline uint8_t *buffer_extend(struct buffer *b, size_t size)
{
	if (unlikely(!b->data || size > b->capacity - b->size))
		b->data = vector_grow(b->data, &b->capacity, b->size + size, 1);
	b->size += size;
	return b->data + b->size - size;
}

static inline void buffer_bytes(struct buffer *b, const void *bytes, size_t size)
{
	if (size)
		memcpy(buffer_extend(b, size), bytes, size);
}

static inline void buffer_zeros(struct buffer *b, size_t size)
{
	memset(buffer_extend(b, size), 0, size);
}

static inline void buffer_u8(struct buffer *b, uint8_t value)
{
	*buffer_extend(b, 1) = value;
}

/* Overwrites an integer of 1, 2, 4 or 8 bytes. */
static inline void buffer_set_uint(struct buffer *b, size_t offset, uint64_t value, size_t size)
{
	if (b->swap != HOST_IS_BIG_ENDIAN)
		value <<= 64 - 8 * size;
	if (b->swap)
		value = __builtin_bswap64(value);
	memcpy(b->data + offset, &value, size);
}

static inline void buffer_uint(struct buffer *b, uint64_t value, size_t size)
{
	buffer_extend(b, size);
	buffer_set_uint(b, b->size - size, value, size);
}

static inline void buffer_u16(struct buffer *b, uint16_t value)
{
	buffer_uint(b, value, sizeof(value));
}

static inline void buffer_u32(struct buffer *b, uint32_t value)
{
	buffer_uint(b, value, sizeof(value));
}

/* Leaves room for a 32-bit length of what follows, which buffer_end_length() fills in. */
static inline size_t buffer_begin_length(struct buffer *b)
{
	buffer_u32(b, 0);
	return b->size;
}

static inline void buffer_end_length(struct buffer *b, size_t start)
{
	buffer_set_uint(b, start - sizeof(uint32_t), b->size - start, sizeof(uint32_t));
}

static inline void buffer_u64(struct buffer *b, uint64_t value)
{
	buffer_uint(b, value, sizeof(value));
}

/* Without the NUL. */
static inline void buffer_text(struct buffer *b, const char *text)
{
	buffer_bytes(b, text, strlen(text));
}

/* With the NUL. */
static inline void buffer_string(struct buffer *b, const char *text)
{
	buffer_bytes(b, text, strlen(text) + 1);
}

/* Pads with zeros until what was added since `start` is a multiple of `unit`. */
static inline void buffer_pad(struct buffer *b, size_t start, size_t unit)
{
	buffer_zeros(b, align_up(b->size - start, unit) - (b->size - start));
}

void buffer_uleb(struct buffer *b, uint64_t value);
void buffer_sleb(struct buffer *b, int64_t value);
PRINTF_LIKE(2, 3) void buffer_printf(struct buffer *b, const char *format, ...);
PRINTF_LIKE(2, 0) void buffer_vprintf(struct buffer *b, const char *format, va_list args);

/* Numbers as text, right-aligned in `width` with `fill`; far cheaper than printf. */
void buffer_decimal(struct buffer *b, uint64_t value, size_t width, char fill);
void buffer_hex(struct buffer *b, uint64_t value, size_t width, char fill);

/* The contents as a C string, valid until the next change. */
const char *buffer_terminated(struct buffer *b);
void buffer_free(struct buffer *b);
