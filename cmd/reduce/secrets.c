// SPDX-License-Identifier: GPL-2.0-only
/* What may be private, and how much of it a candidate still has. */
#include "cmd/reduce/case.h"

#include <ctype.h>

#include "cmd/reduce/printable.h"

#define WORD_SIZE 8

static struct secret *find_secret(struct reduce_case *c, enum item_kind kind, struct cursor bytes)
{
	struct secret *secret =
		table_get(&c->secrets, (__typeof__(secret->key)){ bytes.data, kind });

	if (!secret->number) {
		secret->number = ++c->secret_counts[kind];
		secret->item = case_add_item(c, kind, NO_ITEM, NULL, bytes);
	}
	return secret;
}

bool secret_is_hidden(struct reduce_case *c, enum item_kind kind, const void *identity)
{
	return c->form.hides_secrets &&
	       !case_has(c, find_secret(c, kind, cursor_over(identity, 0, false))->item);
}

static void clear_dropped(const struct reduce_case *c, struct item_range parts,
			  const uint8_t *original, uint8_t *copy)
{
	for (size_t i = parts.first; i < parts.end; i++) {
		const struct item *part = &c->items.items[i];

		if (part->is_dropped)
			memset(copy + (part->bytes - original), 0, part->size);
	}
}

void secret_clear(struct reduce_case *c, enum item_kind kind, struct cursor original, uint8_t *copy)
{
	if (!c->form.hides_secrets || cursor_is_zeros(original))
		return;

	const struct secret *secret = find_secret(c, kind, original);

	/* With another size it is another secret, as when the input has changed. */
	if (!case_has(c, secret->item) || c->items.items[secret->item].size != original.left) {
		memset(copy, 0, original.left);
		return;
	}
	clear_dropped(c, secret->pieces, original.data, copy);
	clear_dropped(c, secret->bytes, original.data, copy);
}

struct secret *secret_of_hidden_name(struct reduce_case *c, enum item_kind kind, const char *name)
{
	if (!c->form.hides_secrets || !*name)
		return NULL;

	struct secret *secret = find_secret(
		c, kind, cursor_over(pool_string(&c->names, name), strlen(name), false));

	return case_has(c, secret->item) ? NULL : secret;
}

/* Equal names get equal stand-ins. */
const char *secret_name(struct reduce_case *c, enum item_kind kind, const char *name)
{
	if (!c->form.hides_secrets || !*name)
		return name;

	const char *rest = pool_string(&c->names, name);
	struct secret *secret = find_secret(c, kind, cursor_over(rest, strlen(rest), false));
	const char *stem = kind == SECRET_PATH	   ? "/file"
			   : kind == SECRET_THREAD ? "thread"
						   : "function";
	SCOPED(buffer) text = { 0 };

	if (!case_has(c, secret->item) && c->form.has_role_names)
		return secret->role_name = secret->role_name ?: case_role_name(c, kind, name);
	if (!case_has(c, secret->item)) {
		buffer_printf(&text, "%s%zu", stem, secret->number);
		return pool_string(&c->names, buffer_terminated(&text));
	}
	for (size_t i = secret->pieces.first; i < secret->pieces.end; i++) {
		const struct item *word = &c->items.items[i];

		if (!word->is_dropped)
			continue;
		buffer_bytes(&text, rest, (const char *)word->bytes - rest);
		buffer_u8(&text, 'x');
		rest = (const char *)word->bytes + word->size;
	}
	buffer_text(&text, rest);
	return pool_string(&c->names, buffer_terminated(&text));
}

static bool is_in_word(uint8_t byte)
{
	return byte >= 0x80 || isalnum(byte);
}

/* The size of the piece that `rest` begins with, or 0 if its first byte belongs to none. */
static size_t measure_piece(enum item_kind kind, struct cursor rest)
{
	size_t size = 0;

	if (kind >= SECRET_FIRST_NAME) {
		while (size < rest.left && is_in_word(rest.data[size]))
			size++;
	} else if (kind == SECRET_TRACING_DATA) {
		/*
		 * These are split into lines: most of a format is needed, and smaller pieces would
		 * take hours.
		 */
		while (size < rest.left && rest.data[size] && rest.data[size] != '\n')
			size++;
	} else {
		size = min_u64(rest.left, WORD_SIZE);
	}
	return size;
}

static void split_into_pieces(struct reduce_case *c, struct secret *secret)
{
	struct item whole = c->items.items[secret->item];
	struct cursor rest = cursor_over(whole.bytes, whole.size, false);

	secret->pieces.first = c->items.count;
	while (rest.left) {
		size_t size = measure_piece(whole.kind, rest);
		struct cursor piece = cursor_take(&rest, size ?: 1);

		if (size && !cursor_is_zeros(piece))
			case_add_item(c, SECRET_PIECE, secret->item, NULL, piece);
	}
	secret->pieces.end = c->items.count;
}

/* An address is needed whole or not at all, and each of its bytes would cost a try. */
static bool is_worth_splitting(enum item_kind kind, const struct item *piece)
{
	struct cursor bytes = cursor_over(piece->bytes, piece->size, false);

	if (kind <= SECRET_SECTION)
		return has_printable_string(bytes);
	return kind < SECRET_TRACING_DATA;
}

static void split_into_bytes(struct reduce_case *c, struct secret *secret)
{
	secret->bytes.first = c->items.count;
	for (size_t i = secret->pieces.first; i < secret->pieces.end; i++) {
		struct item piece = c->items.items[i];

		if (piece.is_dropped || piece.is_pinned ||
		    !is_worth_splitting(secret->key.kind, &piece))
			continue;
		for (size_t at = 0; at < piece.size; at++) {
			if (piece.bytes[at])
				case_add_item(c, SECRET_BYTE, i, NULL,
					      cursor_over(piece.bytes + at, 1, false));
		}
	}
	secret->bytes.end = c->items.count;
}

void secrets_split(struct reduce_case *c, enum item_kind into, enum item_kind first,
		   enum item_kind end)
{
	vector_each(secret, &c->secrets) {
		if (secret->key.kind < first || secret->key.kind >= end ||
		    !case_has(c, secret->item) ||
		    (c->pins_names && (secret->key.kind >= SECRET_FIRST_NAME ||
				       secret->key.kind == SECRET_SECTION)) ||
		    (c->pins_unwinding && secret->key.kind == SECRET_UNWINDING))
			continue;
		if (into == SECRET_PIECE && !secret->pieces.end)
			split_into_pieces(c, secret);
		else if (into == SECRET_BYTE && !secret->bytes.end)
			split_into_bytes(c, secret);
	}
}
