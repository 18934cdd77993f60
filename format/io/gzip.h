// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "format/base/buffer.h"

/* Appends `bytes` as one member of a gzip file. `level` is libdeflate's, from 1 to 12. */
void buffer_gzip(struct buffer *b, const void *bytes, size_t size, int level);
