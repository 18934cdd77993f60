// SPDX-License-Identifier: GPL-2.0-only
#include "format/pprof/unpack.h"

#include <libdeflate.h>

#include "format/base/buffer.h"
#include "format/base/limits.h"
#include "format/pprof/reader.h"

#define DEFLATE_BEST_RATIO 1032
#define FEWEST_FIELDS 3 /* a sample type, the empty string, and the type's name */

static bool is_gzip(struct cursor c)
{
	uint8_t first = cursor_u8(&c);

	return first == 0x1f && cursor_u8(&c) == 0x8b;
}

/* Whether the first fields have the numbers and wire types of a profile's. */
static bool begins_like_profile(struct cursor c)
{
	size_t fields = 0;

	for (bool has_string = false; c.left && fields < FEWEST_FIELDS; fields++) {
		uint64_t key = cursor_uleb(&c), value = cursor_uleb(&c);

		if ((key >> 3) - 1 >= profile_descriptor.n_fields)
			return false;

		const ProtobufCFieldDescriptor *field = &profile_descriptor.fields[(key >> 3) - 1];
		bool is_number = field->type == PROTOBUF_C_TYPE_INT64;
		bool is_string = field->type == PROTOBUF_C_TYPE_BYTES;

		if ((key & 7) == PROTOBUF_C_WIRE_TYPE_VARINT && is_number)
			continue;
		if ((key & 7) != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED ||
		    (is_number && field->label != PROTOBUF_C_LABEL_REPEATED) ||
		    (is_string && !has_string && value)) /* the first string is empty */
			return false;
		has_string |= is_string;
		cursor_skip(&c, value);
	}
	return fields == FEWEST_FIELDS;
}

bool pprof_has_magic(const struct input *input)
{
	return is_gzip(input_cursor(input, false)) ||
	       begins_like_profile(input_cursor(input, false));
}

/* libdeflate needs room for a whole member at once, so the room is doubled until it is enough. */
static bool expand_member(struct libdeflate_decompressor *inflater, struct cursor *c,
			  struct buffer *out, uint64_t limit)
{
	for (uint64_t room = max_u64(c->left * 8, 4096);; room *= 2) {
		size_t start = out->size, read = 0, written = 0;

		room = min_u64(room, limit - start);

		enum libdeflate_result result = libdeflate_gzip_decompress_ex(
			inflater, c->data, c->left, buffer_extend(out, room), room, &read,
			&written);

		out->size = start;
		if (result == LIBDEFLATE_SUCCESS) {
			out->size += written;
			cursor_skip(c, read);
			return true;
		}
		if (result != LIBDEFLATE_INSUFFICIENT_SPACE || room == limit - start)
			return false;
	}
}

static bool expand(const struct input *input, struct buffer *out, struct error *err)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	/* No sound file needs more, and this is well within limit_expansion(). */
	uint64_t limit = (uint64_t)input->size * DEFLATE_BEST_RATIO;
	struct cursor c = input_cursor(input, false);
	bool ok = true;

	if (!inflater)
		memory_exhausted();
	while (ok && !cursor_is_zeros(c))
		ok = expand_member(inflater, &c, out, limit);
	libdeflate_free_decompressor(inflater);
	return ok || fail_at(err, FINDING_PPROF, input_place(input, c.data),
			     "the gzip data is damaged or cut short");
}

/* Two bytes of a file can ask for a whole message, so what is unpacked counts as expansion too. */
struct budget {
	struct arena *arena;
	uint64_t left;
	bool is_spent;
};

static void *allocate(void *context, size_t size)
{
	struct budget *budget = context;

	budget->is_spent |= size > budget->left;
	if (budget->is_spent)
		return NULL;
	budget->left -= size;
	return arena_alloc(budget->arena, size);
}

static void keep(void *context, void *block)
{
	(void)context, (void)block;
}

const struct profile_message *pprof_unpack(const struct input *input, struct arena *arena,
					   struct error *err)
{
	struct cursor bytes = input_cursor(input, false);
	struct place place = whole_file(input->name);
	SCOPED(buffer) expanded = { 0 };

	if (is_gzip(bytes)) {
		if (!expand(input, &expanded, err))
			return NULL;
		bytes = cursor_over(expanded.data, expanded.size, false);
		if (!begins_like_profile(bytes)) {
			fail_at(err, FINDING_NONE, place,
				"it is gzipped, but no pprof profile; if it is a recording, gunzip it first");
			return NULL;
		}
	}
	struct budget budget = { arena, limit_expansion(input->size) - expanded.size, false };
	ProtobufCAllocator allocator = { allocate, keep, &budget };
	const void *message =
		protobuf_c_message_unpack(&profile_descriptor, &allocator, bytes.left, bytes.data);

	if (budget.is_spent)
		fail_at(err, FINDING_LIMIT, place, "the profile expands to over %d times its size",
			LIMIT_EXPANSION_RATIO);
	else if (!message)
		fail_at(err, FINDING_PPROF, place, "the profile is damaged or cut short");
	return budget.is_spent ? NULL : message;
}
