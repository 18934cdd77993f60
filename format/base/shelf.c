// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/shelf.h"

#include <stdlib.h>

void *shelf_add_chunk(void *_Atomic *chunk, size_t item_size)
{
	void *made = must_calloc((size_t)1 << SHELF_CHUNK_BITS, item_size), *other = NULL;

	if (atomic_compare_exchange_strong(chunk, &other, made))
		return made;
	free(made);
	return other;
}

void shelf_free_chunks(void *_Atomic *chunks)
{
	for (size_t i = 0; i < SHELF_CHUNKS; i++) {
		if (load_answer(&chunks[i]))
			free(atomic_exchange(&chunks[i], NULL));
	}
}
