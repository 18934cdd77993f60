// SPDX-License-Identifier: GPL-2.0-only
#include "format/base/diagnostics.h"

#include "tests/support/support.h"

static void *raise_many(void *diagnostics)
{
	for (int offset = 1000; offset > 0; offset--)
		diagnose(diagnostics, FINDING_PERF_RECORD, ((struct place){ "a", offset }), "at %d",
			 offset);
	return NULL;
}

Test(diagnostics, repeats_from_any_thread_are_one_finding_with_the_lowest_offset)
{
	SCOPED(diagnostics) diagnostics = DIAGNOSTICS_INIT;
	pthread_t other;

	cr_assert(!pthread_create(&other, NULL, raise_many, &diagnostics));
	raise_many(&diagnostics);
	pthread_join(other, NULL);
	cr_assert_eq(diagnostics.findings.count, 1);
	cr_expect_eq(diagnostics_count(&diagnostics, FINDING_PERF_RECORD), 2000);
	cr_expect_str_eq(diagnostics.findings.items[0]->text, "at 1");
}

Test(diagnostics, order_is_by_kind_then_file)
{
	SCOPED(diagnostics) diagnostics = DIAGNOSTICS_INIT;

	diagnose(&diagnostics, FINDING_JIT_CUT, whole_file("a"), "2");
	diagnose(&diagnostics, FINDING_PERF_CUT, whole_file("c"), "1");
	diagnose(&diagnostics, FINDING_PERF_CUT, whole_file("b"), "0");
	diagnostics_sort(&diagnostics);
	cr_assert_eq(diagnostics.findings.count, 3);
	for (int i = 0; i < 3; i++)
		cr_expect_eq(diagnostics.findings.items[i]->text[0], '0' + i);
}

Test(diagnostics, a_demoted_error_keeps_its_own_kind)
{
	SCOPED(diagnostics) diagnostics = DIAGNOSTICS_INIT;
	struct error err;

	fail_at(&err, FINDING_JIT_MAGIC, whole_file("dump"), "bad");
	diagnose_error(&diagnostics, FINDING_JIT_MISSING, &err);
	fail(&err, "gone");
	diagnose_error(&diagnostics, FINDING_JIT_MISSING, &err);
	cr_expect_eq(diagnostics_count(&diagnostics, FINDING_JIT_MAGIC), 1);
	cr_expect_eq(diagnostics_count(&diagnostics, FINDING_JIT_MISSING), 1);
}

Test(diagnostics, every_kind_has_an_id_of_its_own_and_a_remedy)
{
	for (int kind = FINDING_NONE + 1; kind < FINDING_COUNT; kind++) {
		cr_expect_str_not_empty(finding_kinds[kind].remedy);
		for (int other = FINDING_NONE + 1; other < kind; other++)
			cr_expect_str_neq(finding_kinds[kind].id, finding_kinds[other].id);
	}
}
