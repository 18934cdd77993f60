// SPDX-License-Identifier: GPL-2.0-only
#include "util/query/account.h"

static int compare_shortfalls(const void *left, const void *right)
{
	const struct shortfall *a = left, *b = right;

	return compare_u64(b->samples, a->samples) ?: compare_u64((uintptr_t)a->key.reason, (uintptr_t)b->key.reason) ?: strcmp(a->key.dso ?: "", b->key.dso ?: "");
}

static void count_leaf(struct account *account, const struct function *leaf, uint64_t samples)
{
	if (leaf->key.name)
		account->named += samples;
	else
		table_get(&account->unnamed,
			  (struct shortfall_key){ leaf->key.dso, &name_gaps[leaf->key.gap] })
			->samples += samples;
}

struct account account_of(const struct profile *profile, uint32_t column)
{
	const struct stack_node *nodes = profile_stacks(profile)->nodes.items;
	struct entries entries = profile_entries(profile);
	struct account account = { 0 };

	vector_each(entry, &entries) {
		const struct entry_key *key = &entry->key;
		uint64_t samples = entry->total.samples;

		if (key->column != column)
			continue;
		account.samples += samples;
		account.has_call_chains |= key->stop != STOP_NO_CALL_CHAIN;
		if (key->stop == STOP_ROOT)
			account.whole += samples;
		else
			table_get(&account.cut,
				  (struct shortfall_key){ key->blamed, &stop_reasons[key->stop] })
				->samples += samples;
		if (key->stack != EMPTY_STACK)
			count_leaf(&account,
				   code_function_at(profile_code(profile), nodes[key->stack].frame),
				   samples);
	}
	vector_sort(&account.cut, compare_shortfalls);
	vector_sort(&account.unnamed, compare_shortfalls);
	return account;
}

void account_free(struct account *account)
{
	table_free(&account->cut);
	table_free(&account->unnamed);
}
