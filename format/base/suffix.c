// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/suffix.h"

void *front_vector_move(void *memory, size_t size, const void *kept, size_t kept_size)
{
	char *larger = must_alloc(size);

	if (kept_size)
		memcpy(larger + size - kept_size, kept, kept_size);
	free(memory);
	return larger;
}
