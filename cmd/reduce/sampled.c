// SPDX-License-Identifier: GPL-2.0-only
/*
 * Collects every word of the samples that may be an address of code. All loads and mappings that
 * hold no such address can then be dropped in one try.
 */
#include "cmd/reduce/case.h"

static void add_address(struct sampled *s, uint64_t addr)
{
	if (addr >= s->low && addr <= s->high)
		table_get(&s->addresses, addr);
}

static void add_words(struct sampled *s, struct cursor words, size_t word_size)
{
	while (words.left >= word_size)
		add_address(s, cursor_uint(&words, word_size));
}

/* Without unwinding, any word of a stack copy may be a return address. */
static void add_record(struct sampled *s, struct perf_file *file, const struct perf_record *record)
{
	const struct perf_event *event = perf_file_event_of(file, record);
	struct perf_sample sample;

	if (record->type == RECORD_CALLCHAIN_DEFERRED)
		add_words(s, record->body, sizeof(uint64_t));
	if (record->type != RECORD_SAMPLE || !event || !perf_sample_parse(event, record, &sample))
		return;
	add_address(s, sample.ip);
	add_words(s, sample.callchain, sizeof(uint64_t));
	add_words(s, sample.branches, sizeof(uint64_t));
	add_words(s, sample.regs_user.values, sizeof(uint64_t));
	add_words(s, sample.stack, sample.regs_user.abi == REGS_ABI_32 ? 4 : 8);
}

static int compare_addresses(const void *left, const void *right)
{
	const struct address *a = left, *b = right;

	return compare_u64(a->key, b->key);
}

void case_list_sampled(const struct reduce_case *c, struct sampled *s)
{
	struct window window = { 0 };

	for (size_t i = c->first_record; s->high && i < c->end_of_records; i++) {
		const struct item *item = &c->items.items[i];

		if (item->is_dropped)
			continue;
		window_touch(&window, item->input, item->bytes, item->size);

		struct perf_record record = case_record(c, item);

		add_record(s, c->file, &record);
	}
	window_release(&window);
}

void case_find_sampled(const struct reduce_case *c, struct sampled *s)
{
	case_list_sampled(c, s);
	vector_sort(&s->addresses, compare_addresses);
}

void sampled_free(struct sampled *s)
{
	table_free(&s->addresses);
}

/* A return address can be the end of its function. */
static bool is_sampled(const struct sampled *s, const struct jit_code *code)
{
	size_t count = vector_count_up_to(&s->addresses, key, jit_code_end(code));

	return count && s->addresses.items[count - 1].key >= code->addr;
}

static void drop_in_dump(struct reduce_case *c, const struct case_listing *listing,
			 const struct sampled *s)
{
	SCOPED_FREE bool *is_needed = must_calloc(listing->end - listing->item, sizeof(bool));

	/* Backwards, as a sampled move needs the load before it. */
	for (size_t i = listing->end; --i > listing->item;) {
		struct item *item = &c->items.items[i];
		struct jit_code code;

		if (item->is_damage || !case_has(c, i))
			continue;

		struct jit_record record = jit_record_at(listing->jit, item->bytes);

		if (record.id > JIT_CODE_MOVE || !jit_code_parse(&record, &code))
			continue;
		if (code.is_move)
			is_needed[item->parent - listing->item] |= is_sampled(s, &code);
		else
			item->is_dropped = !is_needed[i - listing->item] && !is_sampled(s, &code);
	}
}

void case_drop_unsampled_loads(struct reduce_case *c)
{
	SCOPED(sampled) s = { .low = UINT64_MAX };

	vector_each(listing, &c->listings) {
		vector_each(code, &(*listing)->jit->codes) {
			s.low = min_u64(s.low, code->addr);
			s.high = max_u64(s.high, jit_code_end(code));
		}
	}
	case_find_sampled(c, &s);
	vector_each(listing, &c->listings) {
		if (!(*listing)->jit->is_map)
			drop_in_dump(c, *listing, &s);
	}
}
