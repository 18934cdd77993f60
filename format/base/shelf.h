// SPDX-License-Identifier: GPL-2.0-only
/*
 * An array that several threads can use while it grows, because no item ever moves. Every item is
 * zeroed until it is written. Starts zeroed.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "format/base/memory.h"

#define SHELF_CHUNK_BITS 16
#define SHELF_CHUNKS (UINT32_C(1) << (28 - SHELF_CHUNK_BITS))
/* Every index is below this. */
#define SHELF_SIZE (SHELF_CHUNKS << SHELF_CHUNK_BITS)

#define SHELF(type)                                             \
	union {                                                 \
		void *_Atomic chunks[SHELF_CHUNKS];             \
		__typeof__(type) *item; /* only for its type */ \
	}

NEVER_NULL void *shelf_add_chunk(void *_Atomic *chunk, size_t item_size);

static inline void *shelf_chunk(void *_Atomic *chunks, uint32_t index, size_t item_size)
{
	void *_Atomic *place = &chunks[index >> SHELF_CHUNK_BITS];
	void *chunk = atomic_load_explicit(place, memory_order_acquire);

	return likely(chunk) ? chunk : shelf_add_chunk(place, item_size);
}

#define shelf_at(s, index)                                                              \
	((__typeof__((s)->item))shelf_chunk((s)->chunks, (index), sizeof(*(s)->item)) + \
	 (index) % (UINT32_C(1) << SHELF_CHUNK_BITS))

void shelf_free_chunks(void *_Atomic *chunks);

#define shelf_free(s) shelf_free_chunks((s)->chunks)

/* For an atomic item that holds a whole answer, which any thread would work out alike. */
#define load_answer(item) atomic_load_explicit(item, memory_order_acquire)
#define store_answer(item, value) atomic_store_explicit(item, value, memory_order_release)
