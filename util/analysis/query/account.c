// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/query/account.h"

#include "format/base/strings.h"
#include "format/io/path.h"
#include "util/symbols/naming/owner.h"
#include "util/symbols/runtime/runtime.h"

static int compare_shortfalls(const void *left, const void *right)
{
	const struct shortfall *a = left, *b = right;

	return compare_u64(b->samples, a->samples) ?: compare_u64((uintptr_t)a->key.reason, (uintptr_t)b->key.reason) ?: strcmp(a->key.dso ?: "", b->key.dso ?: "");
}

static bool has_unnamed_program_code(const struct code *code)
{
	for (size_t i = 0; i < code_function_count(code); i++) {
		const struct function *function = code_function(code, i);

		if (function->key.why_unnamed == UNNAMED_GENERATED ||
		    function_is_interpreted_frame(function))
			return true;
	}
	return false;
}

/*
 * Returns the innermost function that may be the program's, if that is generated code without a
 * name or an interpreted frame.
 */
static const struct function *unnamed_caller(const struct profile *profile, uint32_t node)
{
	const struct stack_node *nodes = profile_tree(profile)->nodes.items;
	const struct code *code = profile_code(profile);
	const struct location_flags *flags = code_location_flags(code);

	for (; node != EMPTY_STACK; node = nodes[node].parent) {
		uint32_t location = nodes[node].frame;

		if (flags[location].is_generated ||
		    (flags[location].role == ROLE_INTERPRETER &&
		     function_is_interpreted_frame(code_function_at(code, location))))
			return code_function_at(code, location);
		if (flags[location].role == ROLE_PROGRAM)
			break;
	}
	return NULL;
}

static void count_name(struct account *account, const struct profile *profile,
		       const struct entry *entry, bool checks_callers)
{
	uint32_t location = profile_leaf(profile, entry->key.stack);
	const struct function *function =
		location != NO_LEAF ? code_function_at(profile_code(profile), location) : NULL;

	if (checks_callers && function && function->key.name && !function->key.why_unnamed)
		function = unnamed_caller(profile, entry->key.stack) ?: function;
	if (function && function_is_interpreted_frame(function)) {
		table_get(&account->unnamed,
			  (struct shortfall_key){ NULL, &unnamed_reasons[UNNAMED_INTERPRETED] })
			->samples += entry->total.samples;
		return;
	}
	/* A stack that has a category and no frames had them until they were hidden. */
	if (function ? function->key.name && !function->key.why_unnamed
		     : entry->key.category != CATEGORY_UNKNOWN)
		account->named += entry->total.samples;
	else if (function)
		table_get(&account->unnamed,
			  (struct shortfall_key){ function->key.dso,
						  &unnamed_reasons[function->key.why_unnamed] })
			->samples += entry->total.samples;
}

/*
 * Whether a chain has passed from the program's functions into the runtime's native code, and ends
 * there. What it lacks is then how the runtime was started, or its event loop.
 */
static bool is_cut_outside(const struct profile *profile, const struct entry_key *key,
			   bool is_in_runtime)
{
	const struct stack_node *nodes = profile_tree(profile)->nodes.items;

	if ((key->stop != STOP_FRAME_POINTER && key->stop != STOP_NO_CFI) || !is_in_runtime)
		return false;
	if (starts_with(path_name(key->blamed), "libuv."))
		return true;
	for (uint32_t node = key->stack; node != EMPTY_STACK; node = nodes[node].parent) {
		if (code_location_flags(profile_code(profile))[nodes[node].frame].role ==
		    ROLE_PROGRAM)
			return true;
	}
	return false;
}

static void count_cut(struct account *account, const struct profile *profile,
		      const struct entry *entry)
{
	struct shortfall *cut =
		table_get(&account->cut, (struct shortfall_key){ entry->key.blamed,
								 &stop_reasons[entry->key.stop] });
	const char *dso = entry->key.blamed;

	if (!cut->samples)
		cut->is_in_runtime = dso && (starts_with(path_name(dso), "libuv.") ||
					     runtime_role_of_native(NULL, dso));

	uint64_t outside =
		is_cut_outside(profile, &entry->key, cut->is_in_runtime) ? entry->total.samples : 0;

	cut->samples += entry->total.samples;
	cut->outside += outside;
	account->cut_outside += outside;
}

struct account account_of(const struct profile *profile, uint32_t column)
{
	bool checks_callers = has_unnamed_program_code(profile_code(profile));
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
			count_cut(&account, profile, entry);
		account.joined += key->is_joined ? samples : 0;
		account.by_category[key->category] += entry->total.period;
		account.by_tier[key->tier] +=
			key->category == CATEGORY_JIT ? entry->total.period : 0;
		/* JIT code always has a name, and most samples of a large profile are in it. */
		if (key->category == CATEGORY_JIT)
			account.named += samples;
		else
			count_name(&account, profile, entry, checks_callers);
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
