// SPDX-License-Identifier: GPL-2.0-only
#include "util/task/pipeline.h"

#include <stdatomic.h>

#include "format/io/cursor.h"
#include "tests/support/support.h"

#define BATCHES 2000
#define DEPTH 4

static const unsigned thread_counts[] = { 1, 2, 5 };

/* Each batch holds its own number. */
struct receiver {
	uint32_t fails_at;
	atomic_uint calls;
	bool is_out_of_order;
};

static bool receive(void *context, const struct buffer *batch, struct error *err)
{
	struct receiver *receiver = context;
	struct cursor content = cursor_over(batch->data, batch->size, false);
	uint32_t number = cursor_u32(&content);

	receiver->is_out_of_order |= number != receiver->calls++ || content.left;
	return number != receiver->fails_at || fail(err, "batch %u", number);
}

static void send_all(unsigned threads, struct receiver *receiver, struct error *err)
{
	SCOPED(buffer) batch = { 0 };
	struct workers workers;

	workers_start(&workers, threads);

	struct pipeline *pipeline = pipeline_new(&workers, DEPTH, receive, receiver);

	for (uint32_t number = 0; number < BATCHES; number++) {
		buffer_u32(&batch, number);
		if (!pipeline_send(pipeline, &batch, err))
			break;
		cr_assert_lt(number + 1 - receiver->calls, DEPTH, "too many are under way");
	}
	cr_expect_eq(pipeline_drain(pipeline, err), receiver->fails_at >= BATCHES);
	pipeline_free(pipeline);
	workers_stop(&workers);
}

Test(pipeline, batches_arrive_once_and_in_order)
{
	for (size_t i = 0; i < ARRAY_SIZE(thread_counts); i++) {
		struct receiver receiver = { .fails_at = BATCHES };
		struct error err;

		send_all(thread_counts[i], &receiver, &err);
		cr_expect_eq(receiver.calls, BATCHES);
		cr_expect(!receiver.is_out_of_order);
	}
}

Test(pipeline, the_sender_gets_the_first_failure_and_later_batches_are_dropped)
{
	for (size_t i = 0; i < ARRAY_SIZE(thread_counts); i++) {
		struct receiver receiver = { .fails_at = 100 };
		struct error err;

		send_all(thread_counts[i], &receiver, &err);
		cr_expect_eq(receiver.calls, 101);
		cr_expect_str_eq(err.text, "batch 100");
	}
}

Test(pipeline, freeing_consumes_what_is_under_way)
{
	struct receiver receiver = { .fails_at = BATCHES };
	SCOPED(buffer) batch = { 0 };
	struct workers workers;
	struct error err;

	workers_start(&workers, 2);

	struct pipeline *pipeline = pipeline_new(&workers, DEPTH, receive, &receiver);

	buffer_u32(&batch, 0);
	cr_expect(pipeline_send(pipeline, &batch, &err));
	pipeline_free(pipeline);
	cr_expect_eq(receiver.calls, 1);
	workers_stop(&workers);
}
