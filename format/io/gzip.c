// SPDX-License-Identifier: GPL-2.0-only
#include "format/io/gzip.h"

#include <libdeflate.h>

void buffer_gzip(struct buffer *b, const void *bytes, size_t size, int level)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);

	if (!compressor)
		memory_exhausted();

	size_t room = libdeflate_gzip_compress_bound(compressor, size);
	uint8_t *packed = buffer_extend(b, room);

	b->size -= room - libdeflate_gzip_compress(compressor, bytes ?: "", size, packed, room);
	libdeflate_free_compressor(compressor);
}
