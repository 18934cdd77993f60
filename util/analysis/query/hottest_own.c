// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/query/hottest_own.h"

#include "util/symbols/naming/owner.h"

/* Code without a name that may be the user's. Its samples go to no function, not even its caller.
 */
#define UNKNOWN_FUNCTION UINT32_MAX
#define INTERPRETED_FUNCTION (UINT32_MAX - 1) /* the same, for an interpreted frame */

/* Returns for each location its function plus 1, one of those two, or 0 if it is passed over. */
static uint32_t *judge_locations(const struct code *code, enum owner widest, bool *has_any)
{
	uint32_t *verdicts = must_calloc(code_location_count(code) + 1, sizeof(*verdicts));
	SCOPED_FREE uint8_t *owners = must_calloc(code_function_count(code) + 1, 1); /* plus 1 */

	for (uint32_t location = 0; location < code_location_count(code); location++) {
		uint32_t number = code_function_number(code, location);
		const struct function *function = code_function(code, number);

		if (!owners[number]) {
			struct source holder = code_holder(code, location);

			owners[number] = 1 + source_owner(code, function, &holder);
		}
		if (function_is_interpreted_frame(function))
			verdicts[location] = INTERPRETED_FUNCTION;
		else if (function_is_unidentified(function))
			verdicts[location] = UNKNOWN_FUNCTION;
		else if (owners[number] - 1U <= widest)
			verdicts[location] = function->key.name ? number + 1 : UNKNOWN_FUNCTION;
		*has_any |= verdicts[location] == number + 1;
	}
	return verdicts;
}

/* Returns the period that it has charged. */
static uint64_t charge(const struct profile *profile, uint32_t column, struct hottest_own *hottest)
{
	const struct code *code = profile_code(profile);
	struct entries entries = profile_entries(profile);
	bool has_any = false;
	SCOPED_FREE uint32_t *verdicts = judge_locations(code, hottest->widest, &has_any);

	if (!has_any)
		return 0;

	SCOPED_FREE uint64_t *periods =
		must_calloc(code_function_count(code) + 1, sizeof(*periods));
	SCOPED_FREE uint32_t *nearest = stack_tree_innermost(profile_tree(profile), verdicts);
	uint64_t charged = 0;

	for (size_t i = 0; i < entries.count; i++) {
		uint32_t function = nearest[entries.items[i].key.stack];

		if (entries.items[i].key.column != column || !function ||
		    function == UNKNOWN_FUNCTION)
			continue;
		*(function == INTERPRETED_FUNCTION ? &hottest->interpreted
						   : &periods[function - 1]) +=
			entries.items[i].total.period;
	}
	for (uint32_t i = 0; i < code_function_count(code); i++) {
		if (periods[i])
			table_get(&hottest->functions,
				  *code_definition(code, code_function(code, i)->definition))
				->period += periods[i];
		charged += periods[i];
	}
	return charged;
}

static int compare_functions(const void *left, const void *right)
{
	const struct own_function *a = left, *b = right;

	return compare_u64(b->period, a->period) ?: strcmp(a->key.func ?: "", b->key.func ?: "");
}

struct hottest_own hottest_own_of(const struct profile *profile, uint32_t column)
{
	struct hottest_own hottest = { .widest = OWNER_USER };

	while (hottest.widest < OWNER_PLATFORM &&
	       percent(charge(profile, column, &hottest),
		       profile_column(profile, column)->total.period) < LEAST_OWN_PERCENT) {
		table_free(&hottest.functions);
		hottest = (struct hottest_own){ .widest = hottest.widest + 1 };
	}
	vector_sort(&hottest.functions, compare_functions);
	return hottest;
}

void hottest_own_free(struct hottest_own *hottest)
{
	table_free(&hottest->functions);
}
