// SPDX-License-Identifier: GPL-2.0-only
#include "util/task/fan.h"

#include <criterion/criterion.h>
#include <stdatomic.h>

#define JOBS 3000
#define MOST_THREADS 5

struct job {
	uint64_t number, square;
};

struct tally {
	uint64_t collected, fails_at;
	atomic_bool is_in_lane[MOST_THREADS], has_shared_a_lane;
};

static void square(void *context, void *argument, unsigned lane)
{
	struct tally *tally = context;
	struct job *job = argument;

	if (atomic_exchange(&tally->is_in_lane[lane], true))
		tally->has_shared_a_lane = true;
	job->square = job->number * job->number;
	tally->is_in_lane[lane] = false;
}

static bool collect(void *context, void *argument, struct error *err)
{
	struct tally *tally = context;
	const struct job *job = argument;

	cr_assert_eq(job->square, tally->collected * tally->collected);
	return tally->collected++ != tally->fails_at || fail(err, "this one");
}

static void free_nothing(void *job)
{
	(void)job;
}

static bool send_all(unsigned threads, struct tally *tally, struct error *err)
{
	static const struct fan_ops ops = { sizeof(struct job), square, collect, free_nothing };
	struct workers workers;
	bool ok = true;

	workers_start(&workers, threads);

	struct fan *fan = fan_new(&workers, &ops, tally);

	for (uint64_t number = 0; ok && number < JOBS; number++) {
		((struct job *)fan_job(fan))->number = number;
		ok = fan_send(fan, err);
	}
	ok = ok && fan_drain(fan, err);
	fan_free(fan);
	workers_stop(&workers);
	return ok;
}

Test(fan, jobs_come_back_done_and_in_order)
{
	for (unsigned threads = 1; threads <= MOST_THREADS; threads += 2) {
		struct tally tally = { .fails_at = JOBS };
		struct error err;

		cr_expect(send_all(threads, &tally, &err));
		cr_expect_eq(tally.collected, JOBS);
		cr_expect(!tally.has_shared_a_lane);
	}
}

Test(fan, the_sender_gets_a_failure_to_collect)
{
	struct tally tally = { .fails_at = 100 };
	struct error err;

	cr_expect(!send_all(MOST_THREADS, &tally, &err));
	cr_expect_str_eq(err.text, "this one");
	cr_expect_eq(tally.collected, 101);
}
