// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/inject/inject.h"

#include <unistd.h>

#include "format/perf/order.h"
#include "tests/support/recording.h"

SCRATCH_SUITE(inject);

static struct buffer samples_of(const char *path)
{
	SCOPED(perf_file) file = { 0 };
	SCOPED(perf_order) order = { 0 };
	struct buffer samples = { 0 };
	struct perf_record record;
	struct error err;

	cr_assert(perf_file_open(&file, path, NULL, &err), "%s", err.text);
	perf_order_init(&order, &file);
	for (uint64_t time; perf_order_next(&order, &record, &time);) {
		if (record.type == RECORD_SAMPLE)
			buffer_bytes(&samples, record.bytes, record.size);
	}
	return samples;
}

Test(inject, every_sample_is_kept_byte_for_byte)
{
	const struct session_options input = {
		.search = { .symfs = ".", .recording = "perf.data", .is_archive_only = true }
	};

	for (uint64_t seed = 0; seed < 16; seed++) {
		SCOPED(history) history = history_make(seed, 400);
		struct inject_options options = {
			.jit = true,
			.layout = seed & 1 ? LAYOUT_PER_FUNCTION : LAYOUT_PACKED,
			.build_ids = seed & 2 ? BUILD_IDS_ALL : BUILD_IDS_HIT,
			.ids_in_mmaps = seed & 4,
		};
		struct inject_summary summary;
		struct error err;
		struct session *session = session_open(&input, NULL, &err);

		SCOPED(output) out = { 0 };

		unlink("out");
		cr_assert(session && output_open(&out, "out", MODE_PRIVATE, &err) &&
				  inject(session, NULL, &options, &out, &summary, &err),
			  "%s", err.text);
		session_close(session);
		cr_expect_gt(summary.jit_mappings, history.steps.count / 32);

		SCOPED(buffer) before = samples_of("perf.data");
		SCOPED(buffer) after = samples_of("out");

		cr_assert(before.size && after.size == before.size);
		cr_expect_arr_eq(after.data, before.data, before.size);
	}
}
