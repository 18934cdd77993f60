// SPDX-License-Identifier: GPL-2.0-only
#include "format/perf/elide.h"

static void add_sample(struct elider *elider, const struct perf_record *record,
		       const struct perf_sample *sample)
{
	struct last_copy *last = &elider->last_copies[(uint32_t)sample->tid % ELIDER_SLOTS];
	struct cursor copy = sample->stack;
	/* Two copies share their last bytes if both reach the base of the thread's stack. */
	size_t repeated =
		common_suffix(last->bytes.items, last->bytes.count, copy.data, copy.left, 1);
	size_t inner = copy.left - repeated, start = copy.data - record->bytes;
	size_t zeros = perf_sample_unused_stack(record, sample).left,
	       rest = start + copy.left + zeros;

	buffer_bytes(&elider->kept, record->bytes, start + inner);
	buffer_bytes(&elider->kept, record->bytes + rest, record->size - rest);
	vector_push(&elider->elisions, (struct elision){ elider->whole_size + start + inner,
							 last->end - repeated, repeated, zeros });
	front_vector_set_start(&last->bytes, repeated, copy.data, inner);
	last->end = elider->whole_size + start + copy.left;
}

void elider_add(struct elider *elider, const struct perf_record *record,
		const struct perf_sample *sample)
{
	if (sample && sample->stack.left)
		add_sample(elider, record, sample);
	else
		buffer_bytes(&elider->kept, record->bytes, record->size);
	elider->whole_size += record->size;
}

struct elided elider_end_block(struct elider *elider)
{
	struct elided sizes = { elider->whole_size, elider->kept.size, elider->elisions.count };

	buffer_bytes(&elider->kept, elider->elisions.items,
		     sizes.elision_count * sizeof(struct elision));
	elider->whole_size = elider->elisions.count = 0;
	/* A block is restored alone, so no elision may refer to an earlier block. */
	for (size_t i = 0; i < ELIDER_SLOTS; i++) {
		front_vector_free(&elider->last_copies[i].bytes);
		elider->last_copies[i].end = 0;
	}
	return sizes;
}

void elider_free(struct elider *elider)
{
	buffer_free(&elider->kept);
	vector_free(&elider->elisions);
	for (size_t i = 0; i < ELIDER_SLOTS; i++)
		front_vector_free(&elider->last_copies[i].bytes);
}

/* The kept bytes move towards the start, and those after the last elision are in place already. */
void elided_restore(const struct elided *sizes, uint8_t *memory)
{
	const uint8_t *kept = memory + elided_offset(sizes), *list = memory + sizes->whole_size;
	size_t done = 0;

	for (size_t i = 0; i < sizes->elision_count; i++) {
		struct elision elision;

		memcpy(&elision, list + i * sizeof(elision), sizeof(elision));
		memmove(memory + done, kept, elision.offset - done);
		kept += elision.offset - done;
		memcpy(memory + elision.offset, memory + elision.source, elision.repeated);
		memset(memory + elision.offset + elision.repeated, 0, elision.zeros);
		done = elision.offset + elision.repeated + elision.zeros;
	}
}
