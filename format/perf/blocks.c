// SPDX-License-Identifier: GPL-2.0-only
#include "format/perf/blocks.h"

#include <zstd.h>

/*
 * zstd's levels. Blocks last for only one run of pjit, so speed matters more than size. Full stack
 * copies, which an elider leaves whole, repeat in such long stretches that the faster level finds
 * them too.
 */
#define LEVEL (-1)
#define LEVEL_FOR_STACK_COPIES (-30)

bool blocks_add(struct blocks *blocks, const struct block *block, struct buffer *records,
		struct error *err)
{
	vector_push(&blocks->all, *block);
	if (blocks->packer)
		return blocks->packer->add(blocks->packer, records, err);

	SCOPED(buffer) packed = { 0 };

	block_pack(blocks, &blocks->context, records, &packed);
	records->size = 0;
	return blocks_store(blocks, &packed, err);
}

void block_pack(const struct blocks *blocks, ZSTD_CCtx **context, const struct buffer *records,
		struct buffer *packed)
{
	int level = blocks->have_stack_copies ? LEVEL_FOR_STACK_COPIES : LEVEL;
	size_t room = ZSTD_compressBound(records->size);

	*context = *context ?: ZSTD_createCCtx();
	if (!*context)
		memory_exhausted();
	packed->size = 0;

	void *start = buffer_extend(packed, room);

	packed->size =
		ZSTD_compressCCtx(*context, start, room, records->data, records->size, level);
	if (ZSTD_isError(packed->size))
		memory_exhausted();
}

void block_pack_free(ZSTD_CCtx *context)
{
	ZSTD_freeCCtx(context);
}

bool blocks_store(struct blocks *blocks, const struct buffer *packed, struct error *err)
{
	vector_push(&blocks->packed_ends, blocks->spool.size + packed->size);
	return spool_write(&blocks->spool, packed->data, packed->size, err);
}

bool blocks_finish(struct blocks *blocks, struct error *err)
{
	return !blocks->all.count ||
	       ((!blocks->packer || blocks->packer->drain(blocks->packer, err)) &&
		spool_finish(&blocks->spool, blocks->all.items[0].view.name, &blocks->packed, err));
}

void blocks_free(struct blocks *blocks)
{
	block_pack_free(blocks->context);
	spool_free(&blocks->spool);
	input_free(&blocks->packed);
	vector_free(&blocks->packed_ends);
	vector_free(&blocks->all);
}

struct input block_reader_enter(struct block_reader *reader, const struct blocks *blocks,
				size_t number)
{
	const struct block *block = &blocks->all.items[number];
	uint64_t start = number ? blocks->packed_ends.items[number - 1] : 0;
	const uint8_t *packed = blocks->packed.data + start;
	size_t packed_size = blocks->packed_ends.items[number] - start;
	struct open_block *open = vector_slot(&reader->open, number);
	struct input view = block->view;

	if (!open->bytes.size) {
		reader->unpacker = reader->unpacker ?: ZSTD_createDCtx();
		open->bytes = reader->spare;
		reader->spare = (struct buffer){ 0 };

		size_t offset = elided_offset(&block->sizes), size = elided_size(&block->sizes);
		uint8_t *memory = buffer_extend(&open->bytes, offset + size);

		/*
		 * pjit compressed these bytes itself, so only a lack of memory can cause a failure.
		 */
		if (!reader->unpacker || ZSTD_decompressDCtx(reader->unpacker, memory + offset,
							     size, packed, packed_size) != size)
			memory_exhausted();
		elided_restore(&block->sizes, memory);
		window_touch(&reader->window, &blocks->packed, packed, packed_size);
	}
	view.data = open->bytes.data;
	return view;
}

void block_reader_leave(struct block_reader *reader, const struct blocks *blocks, size_t number)
{
	struct open_block *open = &reader->open.items[number];

	if (++open->runs_done == blocks->all.items[number].run_count) {
		buffer_free(&reader->spare);
		reader->spare = open->bytes;
		reader->spare.size = 0;
		open->bytes = (struct buffer){ 0 };
	}
}

void block_reader_free(struct block_reader *reader)
{
	vector_each(open, &reader->open)
		buffer_free(&open->bytes);
	vector_free(&reader->open);
	buffer_free(&reader->spare);
	window_release(&reader->window);
	ZSTD_freeDCtx(reader->unpacker);
}
