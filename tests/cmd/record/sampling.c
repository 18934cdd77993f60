// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/record/sampling.h"

#include "cmd/record/environment.h"

#include <criterion/criterion.h>

static struct sampling sampling_for(uint64_t cpus, uint64_t lockable)
{
	return sampling_choose(&(struct machine_limits){ cpus, lockable, .highest_rate = 100000 },
			       0, false, false);
}

Test(sampling, buffers_fit_what_may_be_locked_and_the_rate_fits_them)
{
	const uint64_t for_each_cpu = UINT64_C(516) * 1024;

	cr_assert_eq(sampling_for(2, UINT64_MAX).buffer_size, 8 * MIB);
	cr_assert_eq(sampling_for(2, UINT64_MAX).rate, 999);
	cr_assert_eq(sampling_for(16, 16 * for_each_cpu + 8 * MIB).buffer_size, MIB);
	cr_assert_eq(sampling_for(16, 16 * for_each_cpu + 8 * MIB).rate, 499);
	cr_assert_eq(sampling_for(256, UINT64_MAX).buffer_size, MIB / 2);
}

Test(sampling, gives_up_only_what_perf_complains_of)
{
	struct sampling sampling = sampling_for(2, UINT64_MAX);

	cr_assert(sampling_fall_back(&sampling, "Permission error mapping pages."));
	cr_assert_eq(sampling.buffer_size, 4 * MIB);
	cr_assert(sampling_fall_back(&sampling, "Error: unknown switch `z'"));
	cr_assert_not(sampling.is_compressed);
	cr_assert_not(sampling_fall_back(&sampling, "Error: unknown switch `z'"));
}

Test(recipe, adds_to_the_users_variables)
{
	const struct recipe recipe = {
		"Test",
		.settings = RECIPE_SETTINGS(
			{ "FLAGS", "-p", .separator = " " }, { "AGAIN", "-p", .separator = " " },
			{ "THEIRS", .value = "1" },
			{ "DIRS", RECIPE_DUMPS "/x", ":", .keeps_default = true },
			{ "AGENT", "-a", " ", .helper = "missing", .value_without_helper = "-m" })
	};
	char *const environment[] = { "FLAGS=-x y", "AGAIN=-x -p", "THEIRS=3", NULL };
	SCOPED(strings) changes = { 0 };
	SCOPED(buffer) text = { 0 };

	recipe_apply(&recipe, &(struct recipe_values){ .dumps = "/d" }, environment, &changes);
	buffer_assignments(&text, &changes, ";");
	cr_assert_str_eq(buffer_terminated(&text), "FLAGS='-x y -p';DIRS=:/d/x;AGENT=-m;");
}
