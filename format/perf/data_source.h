// SPDX-License-Identifier: GPL-2.0-only
/* Where a sampled memory access was served: a sample's `data_src`, in perf's words. */
#pragma once

#include "format/base/buffer.h"

enum data_source_part {
	DATA_OPERATION,
	DATA_LEVEL,
	DATA_SNOOP,
	DATA_TLB,
	DATA_LOCK,
	DATA_BLOCK,
};

void data_source_put_part(struct buffer *b, uint64_t source, enum data_source_part part);

/* All parts, as in "|OP LOAD|LVL L1 hit|SNP None|TLB L1 hit|LCK No|BLK  N/A". */
void data_source_put(struct buffer *b, uint64_t source);

/* As in "4K", or "N/A" for 0. */
void page_size_put(struct buffer *b, uint64_t size);
