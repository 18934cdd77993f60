// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/vector.h"

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = max_u64(max_u64(wanted, 4), *capacity * 2);
	return must_realloc(items, *capacity, item_size);
}
