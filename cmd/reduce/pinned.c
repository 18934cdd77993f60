// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps what perf's unwinder needs and pjit's does not, which a comparison of the two would drop.
 */
#include "cmd/reduce/case.h"

#include "util/system/arch/arch.h"

#define LARGEST_STACK (256 * MIB)

struct mapped_file {
	struct mapped_file_key {
		const char *path;
		int64_t pid;
	} key;
	size_t item; /* of its first mapping of code, plus 1 */
};

/* perf reads .eh_frame through the mappings of a file's data. */
static void tie_data_to_code(struct reduce_case *c)
{
	TABLE(struct mapped_file) files = { 0 };
	struct perf_mmap map;

	for (int is_data = 0; is_data < 2; is_data++) {
		for (size_t i = c->first_record; i < c->end_of_records; i++) {
			struct item *item = &c->items.items[i];

			if (!case_mmap(c, i, &map) || item->parent != NO_ITEM ||
			    !starts_with(map.path, "/") || starts_with(map.path, "//") ||
			    (bool)(map.prot & MMAP_PROT_EXEC) == is_data)
				continue;

			struct mapped_file *file = table_get(
				&files, (struct mapped_file_key){ pool_string(&c->names, map.path),
								  map.pid });

			if (!is_data && !file->item)
				file->item = i + 1;
			item->is_pinned = is_data && file->item;
			item->parent = item->is_pinned ? file->item - 1 : NO_ITEM;
		}
	}
	table_free(&files);
}

void case_pin_unwinding(struct reduce_case *c)
{
	c->pins_unwinding = true;
	c->items.items[c->first_feature + FEATURE_ARCH].is_pinned = true;
	c->items.items[c->first_feature + FEATURE_E_MACHINE].is_pinned = true;
	tie_data_to_code(c);
	vector_each(listing, &c->listings) {
		for (size_t i = (*listing)->item + 1; i < (*listing)->end; i++) {
			struct item *item = &c->items.items[i];

			item->is_pinned = item->kind == ITEM_JIT_RECORD && !item->is_damage &&
					  item->parent != (*listing)->item &&
					  jit_record_at((*listing)->jit, item->bytes).id ==
						  JIT_UNWINDING_INFO;
		}
	}
}

static void pin_register(struct reduce_case *c, const struct perf_regs *regs, unsigned number)
{
	const uint8_t *word =
		regs->values.data + size_of_words(regs->mask & ((UINT64_C(1) << number) - 1));

	vector_each(item, &c->items)
		item->is_pinned |= regs->mask >> number & 1 && item->kind == SECRET_PIECE &&
				   item->bytes == word;
}

/* Code that needs no frame pointer may keep data in that register. */
static bool has_frame_pointer(const struct arch *arch, const struct perf_regs *regs)
{
	uint64_t fp, sp;

	return perf_regs_get(regs, arch->perf_numbers[arch->fp], &fp) &&
	       perf_regs_get(regs, arch->perf_numbers[arch->sp], &sp) && fp - sp < LARGEST_STACK;
}

void case_pin_registers(struct reduce_case *c)
{
	const struct arch *recorded = arch_of_recording(c->file);

	for (size_t i = c->first_record; recorded && i < c->end_of_records; i++) {
		if (c->items.items[i].kind != ITEM_SAMPLE || !case_has(c, i))
			continue;

		struct perf_record record = case_record(c, &c->items.items[i]);
		const struct perf_event *event = perf_file_event_of(c->file, &record);
		struct perf_sample sample;

		if (!event || !perf_sample_parse(event, &record, &sample) || !sample.regs_user.abi)
			continue;

		const struct arch *arch = arch_of_task(recorded, sample.regs_user.abi) ?: recorded;
		const uint8_t needed[] = { arch->pc, arch->sp, arch->return_column };

		for (size_t k = 0; k < ARRAY_SIZE(needed); k++)
			pin_register(c, &sample.regs_user, arch->perf_numbers[needed[k]]);
		if (has_frame_pointer(arch, &sample.regs_user))
			pin_register(c, &sample.regs_user, arch->perf_numbers[arch->fp]);
	}
}
