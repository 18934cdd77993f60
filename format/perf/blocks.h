// SPDX-License-Identifier: GPL-2.0-only
/*
 * What `perf record -z` wrote is one stream, which can only be read from its start, but records
 * are wanted in time order. So they are compressed anew, in blocks that expand on their own.
 */
#pragma once

#include "format/io/spool.h"

/* A block ends with the record that takes it past this. */
#define BLOCK_SIZE_WANTED 0x18000

struct block {
	struct input view; /* without its data */
	uint64_t packed_offset;
	size_t packed_size;
	uint32_t run_count;
};

/* Starts zeroed. */
struct blocks {
	VECTOR(struct block) all;
	struct spool spool;
	struct input packed; /* once they are finished */
	struct buffer scratch;
	struct ZSTD_CCtx_s *packer;
};

/* The name of `records` must outlive the blocks. */
MUST_CHECK bool blocks_add(struct blocks *blocks, const struct input *records, uint32_t run_count,
			   struct error *err);
MUST_CHECK bool blocks_finish(struct blocks *blocks, struct error *err);
void blocks_free(struct blocks *blocks);

/* Starts zeroed. It holds a block from the start of its first run to the end of its last. */
struct block_reader {
	VECTOR(struct open_block {
		uint8_t *bytes;
		uint32_t runs_done;
	}) open;
	struct ZSTD_DCtx_s *unpacker;
};

struct input block_reader_enter(struct block_reader *reader, const struct blocks *blocks,
				size_t number);
void block_reader_leave(struct block_reader *reader, const struct blocks *blocks, size_t number);
void block_reader_free(struct block_reader *reader);
