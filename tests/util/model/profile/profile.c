// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "cmd/report/report.h"
#include "format/io/output.h"
#include "tests/support/recording.h"
#include "util/replay/session/collect.h"
#include "util/symbols/runtime/runtime.h"

SCRATCH_SUITE(profile);

/* Records `count` samples in `leaf`, called from "main", wherever `base` puts the two. */
static struct profile *profile_of(const char *leaf, unsigned base, unsigned count)
{
	const struct session_options options = {
		.search = { .symfs = ".", .recording = "perf.data", .is_archive_only = true }
	};
	SCOPED_FREE char *map = must_format("%x 100 main\n%x 100 %s\n", base, base + 0x100, leaf);
	SCOPED(buffer) lines = { 0 };
	struct error err;

	buffer_text(
		&lines,
		"{'record':'event','sample_type':'IP|TID|TIME|PERIOD|CALLCHAIN'}\n{'record':'COMM','pid':1,'comm':'app'}\n");
	while (count--)
		buffer_printf(
			&lines,
			"{'record':'SAMPLE','pid':1,'period':10,'ip':%u,'callchain':['USER',%u,%u]}\n",
			base + 0x110, base + 0x110, base + 0x20);
	build_file("perf.data", "perf.data", false, &lines);
	write_file("perf-1.map", map, strlen(map));

	struct session *session = session_open(&options, NULL, &err);
	struct profile *profile =
		session ? collect_profile(session,
					  &(struct collect_options){ .detail = DETAIL_LINES }, &err)
			: NULL;

	cr_assert(profile, "%s", err.text);
	session_close(session);
	cr_assert(!remove("perf.data") && !remove("perf-1.map"));
	return profile;
}

/* Takes over both. */
static struct profile *merged(struct profile *a, struct profile *b)
{
	struct profile *sum = profile_new(false);
	struct error err;

	cr_assert(profile_merge(sum, a, jit_name_for_all_runs, NULL, &err) &&
			  profile_merge(sum, b, jit_name_for_all_runs, NULL, &err),
		  "%s", err.text);
	profile_free(a);
	profile_free(b);
	return sum;
}

/* Takes over the profile. */
static char *printed(struct profile *profile)
{
	struct report_options options = { .callchain = true,
					  .paths = { .count = 3, .depth = 16 },
					  .most_rows = 10 };
	SCOPED(output) out = { 0 };
	struct error err;

	unlink("report");
	cr_assert(report_choose_columns(&options, NULL, "comm,sym", "", &err) &&
		  output_open(&out, "report", MODE_PRIVATE, &err));

	cr_assert(report_print(profile, &options, &out, &err) && output_commit(&out, &err), "%s",
		  err.text);
	profile_free(profile);

	SCOPED(buffer) text = read_file("report");

	return must_strdup(buffer_terminated(&text));
}

Test(profile, two_outlive_their_sessions_and_are_merged_and_printed)
{
	SCOPED_FREE char *text =
		printed(merged(profile_of("parse", 0x1000, 3), profile_of("render", 0x7000, 1)));

	cr_expect(strstr(text, "# 4 samples of "), "%s", text);
	cr_expect(strstr(text, " 75.0%  app  parse\n"), "%s", text);
	cr_expect(strstr(text, " 25.0%  app  render\n"), "%s", text);
	cr_expect(strstr(text, "#1 0x0000000000001020 main"), "%s", text);
}

Test(profile, the_same_code_at_other_addresses_is_one_entry)
{
	struct profile *sum =
		merged(profile_of("parse", 0x1000, 3), profile_of("parse", 0x7000, 2));

	cr_assert_eq(profile_entries(sum).count, 1);
	cr_expect_eq(profile_entries(sum).items[0].total.samples, 5);
	cr_expect_eq(profile_column(sum, 0)->total.period, 50);
	profile_free(sum);
}

Test(profile, merging_is_associative)
{
	struct profile *parts[2][3];

	for (size_t i = 0; i < 2; i++) {
		parts[i][0] = profile_of("a", 0x1000, 1);
		parts[i][1] = profile_of("b", 0x2000, 2);
		parts[i][2] = profile_of("a", 0x3000, 4);
	}

	SCOPED_FREE char *left = printed(merged(merged(parts[0][0], parts[0][1]), parts[0][2]));
	SCOPED_FREE char *right = printed(merged(parts[1][0], merged(parts[1][1], parts[1][2])));

	cr_expect(strstr(left, " 71.4%  app  a\n"), "%s", left);
	cr_expect_str_eq(left, right);
}
