// SPDX-License-Identifier: GPL-2.0-only
/*
 * What `perf record -z` wrote is one stream, which can only be read from its start, but records
 * are wanted in time order. So they are compressed anew, in blocks that expand on their own.
 */
#pragma once

#include "format/io/spool.h"
#include "format/perf/elide.h"

/*
 * Returns the size at which a block ends. A stack copy mostly repeats the one before it, so larger
 * blocks pack much faster. But a reader holds a block for each run that it merges, which is one for
 * each CPU. So blocks are large only if a round has few runs, or if the run is long.
 */
static inline size_t block_size_wanted(uint64_t run_size, uint64_t runs_in_round)
{
	return min_u64(max_u64(max_u64(run_size / 8, 4 * MIB / (runs_in_round ?: 1)), 0x18000),
		       MIB);
}

struct ZSTD_CCtx_s;

struct block {
	struct input view; /* without its data */
	struct elided sizes;
	uint32_t run_count;
};

/* Compresses blocks on other threads, while the scan goes on. */
struct block_packer {
	/*
	 * Takes `records`, leaves an empty buffer, and calls block_pack() and blocks_store() in
	 * turn.
	 */
	bool (*add)(struct block_packer *packer, struct buffer *records, struct error *err);
	bool (*drain)(struct block_packer *packer, struct error *err);
};

/* Starts zeroed. */
struct blocks {
	VECTOR(struct block) all;
	struct block_packer *packer; /* if it is NULL, blocks_add() does the work itself */
	bool have_stack_copies;	     /* must not change once there is a block */
	struct ZSTD_CCtx_s *context;
	struct spool spool;
	VECTOR(uint64_t) packed_ends; /* by block */
	struct input packed;	      /* once they are finished */
};

/* `records` are the bytes that an elider has kept, and are left empty. `block->view.name` must
 * outlive the blocks. */
MUST_CHECK bool blocks_add(struct blocks *blocks, const struct block *block, struct buffer *records,
			   struct error *err);
/* Any thread may call this. `*context` starts as NULL, and is for block_pack_free(). */
void block_pack(const struct blocks *blocks, struct ZSTD_CCtx_s **context,
		const struct buffer *records, struct buffer *packed);
void block_pack_free(struct ZSTD_CCtx_s *context);
/* For one thread at a time, in the order of the blocks. */
MUST_CHECK bool blocks_store(struct blocks *blocks, const struct buffer *packed, struct error *err);
MUST_CHECK bool blocks_finish(struct blocks *blocks, struct error *err);
void blocks_free(struct blocks *blocks);

/*
 * Starts zeroed. The reader keeps a block expanded from the start of the block's first run to the
 * end of its last run.
 */
struct block_reader {
	VECTOR(struct open_block {
		struct buffer bytes;
		uint32_t runs_done;
	}) open;
	/* The buffer of the last finished block. The next block reuses it, to avoid page faults. */
	struct buffer spare;
	struct window window; /* of the packed blocks */
	struct ZSTD_DCtx_s *unpacker;
};

struct input block_reader_enter(struct block_reader *reader, const struct blocks *blocks,
				size_t number);
void block_reader_leave(struct block_reader *reader, const struct blocks *blocks, size_t number);
void block_reader_free(struct block_reader *reader);
