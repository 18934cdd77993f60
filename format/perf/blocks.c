// SPDX-License-Identifier: GPL-2.0-only
#include "format/perf/blocks.h"

#include <zstd.h>

/* They are only held for one run of pjit, so speed counts for more than size. */
#define LEVEL (-1)

bool blocks_add(struct blocks *blocks, const struct input *records, uint32_t run_count,
		struct error *err)
{
	size_t room = ZSTD_compressBound(records->size);
	struct block block = { *records, blocks->spool.size, .run_count = run_count };

	blocks->packer = blocks->packer ?: ZSTD_createCCtx();
	if (!blocks->packer)
		memory_exhausted();
	blocks->scratch.size = 0;
	block.view.data = NULL;
	block.packed_size = ZSTD_compressCCtx(blocks->packer, buffer_extend(&blocks->scratch, room),
					      room, records->data, records->size, LEVEL);
	if (ZSTD_isError(block.packed_size))
		memory_exhausted();
	vector_push(&blocks->all, block);
	return spool_write(&blocks->spool, blocks->scratch.data, block.packed_size, err);
}

static void stop_packing(struct blocks *blocks)
{
	ZSTD_freeCCtx(blocks->packer);
	blocks->packer = NULL;
	buffer_free(&blocks->scratch);
	spool_free(&blocks->spool);
}

bool blocks_finish(struct blocks *blocks, struct error *err)
{
	bool ok = !blocks->all.count || spool_finish(&blocks->spool, blocks->all.items[0].view.name,
						     &blocks->packed, err);

	stop_packing(blocks);
	return ok;
}

void blocks_free(struct blocks *blocks)
{
	stop_packing(blocks);
	input_free(&blocks->packed);
	vector_free(&blocks->all);
}

struct input block_reader_enter(struct block_reader *reader, const struct blocks *blocks,
				size_t number)
{
	const struct block *block = &blocks->all.items[number];
	const uint8_t *packed = blocks->packed.data + block->packed_offset;
	struct open_block *open = vector_slot(&reader->open, number);
	struct input view = block->view;

	if (!open->bytes) {
		reader->unpacker = reader->unpacker ?: ZSTD_createDCtx();
		open->bytes = must_alloc(view.size);
		/* They are pjit's own bytes, so nothing else can go wrong. */
		if (!reader->unpacker ||
		    ZSTD_decompressDCtx(reader->unpacker, open->bytes, view.size, packed,
					block->packed_size) != view.size)
			memory_exhausted();
		input_release(&blocks->packed, packed, block->packed_size);
	}
	view.data = open->bytes;
	return view;
}

void block_reader_leave(struct block_reader *reader, const struct blocks *blocks, size_t number)
{
	struct open_block *open = &reader->open.items[number];

	if (++open->runs_done == blocks->all.items[number].run_count) {
		free(open->bytes);
		open->bytes = NULL;
	}
}

void block_reader_free(struct block_reader *reader)
{
	vector_each(open, &reader->open)
		free(open->bytes);
	vector_free(&reader->open);
	ZSTD_freeDCtx(reader->unpacker);
}
