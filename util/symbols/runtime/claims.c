// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/runtime/claims.h"

#include "util/symbols/runtime/dialect.h"

struct claim_list claims_on(const struct claims *claims, uint64_t position)
{
	const struct claimed_position *found = table_find(&claims->positions, position);

	if (!found || found->count > MOST_CLAIMS)
		return (struct claim_list){ .is_too_long = found };
	return (struct claim_list){ claims->lists + found->first, found->count, false };
}

bool claim_list_has(const struct claim_list *list, const struct claimant *claimant)
{
	size_t low = 0, high = list->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (list->items[middle] < claimant)
			low = middle + 1;
		else
			high = middle;
	}
	return low < list->count && list->items[low] == claimant;
}

void claims_set_file(struct claims *claims, struct claimant *claimant, struct jit_file_name file)
{
	uint32_t number = pool_intern(&claims->files, file.text, file.length);

	claimant->file = file;
	claimant->file.text = pool_text(&claims->files, number);
	claimant->file_id = number + 1;
}

void claims_add(struct claims *claims, const struct claimant *claimant, uint64_t position)
{
	struct claimed_position *slot = table_get(&claims->positions, position);

	slot->count++;
	vector_push(&claims->made, (struct claim){ slot - claims->positions.items,
						   claimant - claims->claimants.items });
}

static int compare_claimants(const void *left, const void *right)
{
	const struct claimant *const *a = left, *const *b = right;

	return (*a > *b) - (*a < *b);
}

/* Returns how many are left. */
static uint32_t sort_without_repeats(const struct claimant **list, uint32_t count)
{
	uint32_t kept = 0;

	for (uint32_t i = 1; i < count; i++) {
		if (list[i] < list[i - 1]) {
			qsort((void *)list, count, sizeof(void *), compare_claimants);
			break;
		}
	}
	for (uint32_t i = 0; i < count; i++) {
		if (!kept || list[kept - 1] != list[i])
			list[kept++] = list[i];
	}
	return kept;
}

static void group_by_position(struct claims *claims)
{
	uint32_t next = 0;

	claims->lists = must_calloc(claims->made.count + 1, sizeof(void *));
	vector_each(slot, &claims->positions) {
		slot->first = next;
		next += slot->count;
		slot->count = 0;
	}
	vector_each(claim, &claims->made) {
		struct claimed_position *slot = &claims->positions.items[claim->position];

		claims->lists[slot->first + slot->count++] =
			&claims->claimants.items[claim->claimant];
	}
	vector_free(&claims->made);
	vector_each(slot, &claims->positions) {
		const struct claimant **list = claims->lists + slot->first;

		slot->count = sort_without_repeats(list, slot->count);
		for (uint32_t i = 0; i < slot->count; i++)
			claims->claimants.items[list[i] - claims->claimants.items].claim_count++;
	}
}

static void free_claims(void *data)
{
	struct claims *claims = data;

	pool_free(&claims->names);
	pool_free(&claims->files);
	vector_free(&claims->claimants);
	free((void *)claims->lists);
	table_free(&claims->positions);
	free(claims->by_code);
	free(claims);
}

struct named_code {
	const struct jit_code *code;
	struct jit_name parts;
};

struct builder {
	struct claims *claims;
	struct jit_lines lines;
	struct buffer name;
	struct window window;
};

static void add_code(struct builder *builder, const struct jit_code *code,
		     const struct jit_name *parts)
{
	struct claims *claims = builder->claims;

	builder->name.size = 0;
	buffer_bare_name(&builder->name, code->name, parts);

	uint32_t number = pool_intern(&claims->names, builder->name.data, builder->name.size);
	struct claimant *claimant = vector_slot(&claims->claimants, number);

	claims->by_code[code - code->listing->codes.items] = number;
	claimant->name = pool_text(&claims->names, number);
	if (code->is_move || claimant->is_exact)
		return;
	claimant->version_count++;
	window_touch(&builder->window, &code->listing->input, code->debug_record, 0);
	parts->runtime->make_claims(claims, claimant, code, parts, &builder->lines);
}

static struct claims *build(const struct jit_listing *listing)
{
	struct builder builder = { .claims = must_calloc(1, sizeof(struct claims)) };
	VECTOR(struct named_code) later = { 0 };

	builder.claims->by_code = must_calloc(listing->codes.count, sizeof(uint32_t));
	/*
	 * Baseline code inlines nothing, so its claims are exact. It is added first, and the
	 * function's other tiers are then skipped.
	 */
	vector_each(code, &listing->codes) {
		if (!code->debug_record)
			continue;

		struct jit_name parts = jit_name_split(code->name);

		if (!parts.runtime || !parts.runtime->make_claims)
			continue;
		if (parts.tier == TIER_BASELINE)
			add_code(&builder, code, &parts);
		else
			vector_push(&later, (struct named_code){ code, parts });
	}
	vector_each(item, &later)
		add_code(&builder, item->code, &item->parts);
	vector_free(&later);
	group_by_position(builder.claims);
	window_release(&builder.window);
	buffer_free(&builder.name);
	jit_lines_free(&builder.lines);
	return builder.claims;
}

const struct claims *claims_of(const struct jit_listing *listing)
{
	struct jit_listing_cache *cache = (struct jit_listing_cache *)&listing->cache;

	pthread_mutex_lock(&cache->lock);
	if (!cache->data) {
		cache->data = build(listing);
		cache->free = free_claims;
	}
	pthread_mutex_unlock(&cache->lock);
	return cache->data;
}
