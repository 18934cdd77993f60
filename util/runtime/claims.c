// SPDX-License-Identifier: GPL-2.0-only
#include "util/runtime/claims.h"

#include "util/runtime/dialect.h"

const struct claim *claims_on(const struct claims *claims, uint64_t position)
{
	__auto_type found = table_find(&claims->positions, position);

	return found && found->count <= MOST_CLAIMS ? &claims->all.items[found->latest - 1] : NULL;
}

bool claims_are_too_many(const struct claims *claims, uint64_t position)
{
	__auto_type found = table_find(&claims->positions, position);

	return found && found->count > MOST_CLAIMS;
}

bool claims_include(const struct claims *claims, const struct claim *list,
		    const struct claimant *claimant)
{
	while (list && claim_owner(claims, list) != claimant)
		list = claim_next(claims, list);
	return list;
}

void claims_set_file(struct claims *claims, struct claimant *claimant, struct jit_file_name file)
{
	uint32_t number = pool_intern(&claims->files, file.text, file.length);

	claimant->file = file;
	claimant->file.text = pool_text(&claims->files, number);
	claimant->file_id = number + 1;
}

void claims_add(struct claims *claims, struct claimant *claimant, uint64_t position)
{
	__auto_type slot = table_get(&claims->positions, position);
	const struct claim *list = slot->latest ? &claims->all.items[slot->latest - 1] : NULL;

	if (slot->count > MOST_CLAIMS || (list && claim_owner(claims, list) == claimant))
		return;
	/* The claims of one piece of code are made together, so only earlier ones need a search. */
	if (claimant->version_count > 1 && claims_include(claims, list, claimant))
		return;
	vector_push(&claims->all,
		    (struct claim){ claimant - claims->claimants.items, slot->latest });
	slot->latest = claims->all.count;
	slot->count++;
	claimant->claim_count++;
}

static void free_claims(void *data)
{
	struct claims *claims = data;

	pool_free(&claims->names);
	pool_free(&claims->files);
	vector_free(&claims->claimants);
	vector_free(&claims->all);
	table_free(&claims->positions);
	free(claims->by_code);
	free(claims);
}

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
	VECTOR(struct {
		const struct jit_code *code;
		struct jit_name parts;
	}) later = { 0 };

	builder.claims->by_code = must_calloc(listing->codes.count, sizeof(uint32_t));
	/* Baseline code inlines nothing. It goes first, and makes the other tiers needless. */
	vector_each(code, &listing->codes) {
		if (!code->debug_record)
			continue;

		struct jit_name parts = jit_name_split(code->name);

		if (!parts.runtime || !parts.runtime->make_claims)
			continue;
		if (parts.tier == TIER_BASELINE)
			add_code(&builder, code, &parts);
		else
			vector_push(&later, (__typeof__(*later.items)){ code, parts });
	}
	vector_each(item, &later)
		add_code(&builder, item->code, &item->parts);
	vector_free(&later);
	window_release(&builder.window);
	buffer_free(&builder.name);
	jit_lines_free(&builder.lines);
	return builder.claims;
}

const struct claims *claims_of(const struct jit_listing *listing)
{
	struct jit_annex *annex = (struct jit_annex *)&listing->annex;

	pthread_mutex_lock(&annex->lock);
	if (!annex->data) {
		annex->data = build(listing);
		annex->free = free_claims;
	}
	pthread_mutex_unlock(&annex->lock);
	return annex->data;
}
