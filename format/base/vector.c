// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/vector.h"

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = max_u64(max_u64(wanted, 4), *capacity * 2);
	return must_realloc(items, *capacity, item_size);
}

void numbers_append(struct numbers *numbers, const uint32_t *more, size_t count)
{
	if (!count)
		return;
	vector_reserve(numbers, numbers->count + count);
	memcpy(numbers->items + numbers->count, more, count * sizeof(*more));
	numbers->count += count;
}

void numbers_insert(struct numbers *numbers, size_t index, uint32_t number)
{
	vector_reserve(numbers, numbers->count + 1);
	memmove(numbers->items + index + 1, numbers->items + index,
		(numbers->count++ - index) * sizeof(number));
	numbers->items[index] = number;
}

void numbers_replace_start(struct numbers *numbers, size_t dropped, const uint32_t *others,
			   size_t count)
{
	size_t kept = numbers->count - dropped;

	vector_reserve(numbers, kept + count);
	memmove(numbers->items + count, numbers->items + dropped, kept * sizeof(*others));
	for (size_t i = 0; i < count; i++)
		numbers->items[i] = others[i];
	numbers->count = kept + count;
}
