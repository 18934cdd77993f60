// SPDX-License-Identifier: GPL-2.0-only
#include "util/task/pager.h"

#define STRETCH_SIZE (4 * MIB)
#define STRETCHES 6
/* Linux maps at least so much at each fault. */
#define FAULT_AROUND 0x10000

/* A task that unmaps the pages of `old`, and maps those of `bytes` by reading them. */
struct stretch {
	struct task task;
	const struct input *input;
	struct cursor old, bytes;
};

struct shared_pager {
	struct pager pager;
	struct workers *workers;
	size_t next; /* the number of the first stretch of the input that is not under way */
	struct stretch ring[STRETCHES];
};

static void give_back(const struct stretch *stretch, struct cursor bytes)
{
	if (bytes.left)
		input_release(stretch->input, bytes.data, bytes.left);
}

static void move_pages(struct task *task)
{
	const struct stretch *stretch = container_of(task, struct stretch, task);

	give_back(stretch, stretch->old);
	/* MADV_POPULATE_READ takes twice as long. */
	for (size_t at = 0; at < stretch->bytes.left; at += FAULT_AROUND)
		(void)*(const volatile uint8_t *)(stretch->bytes.data + at);
}

static void start(struct shared_pager *pager, struct stretch *stretch, const struct input *input,
		  struct cursor bytes)
{
	task_wait(pager->workers, &stretch->task);
	stretch->input = input;
	stretch->old = stretch->bytes;
	stretch->bytes = bytes;
	task_submit_again(pager->workers, &stretch->task);
}

/* While it waits, this thread maps later stretches. It takes no other task, which could be long. */
static void wait_for(struct shared_pager *pager, size_t number)
{
	struct task *wanted = &pager->ring[number % STRETCHES].task;

	for (size_t i = 0; i < STRETCHES && wanted->state != TASK_DONE; i++)
		task_take(pager->workers, &pager->ring[(number + i) % STRETCHES].task);
	task_wait(pager->workers, wanted);
}

static size_t reach(struct pager *base, const struct input *input, size_t offset)
{
	struct shared_pager *pager = container_of(base, struct shared_pager, pager);
	size_t number = offset / STRETCH_SIZE;

	for (pager->next = max_u64(pager->next, number); pager->next < number + STRETCHES;
	     pager->next++) {
		struct cursor rest =
			cursor_from(input_cursor(input, false), pager->next * STRETCH_SIZE);

		start(pager, &pager->ring[pager->next % STRETCHES], input,
		      cursor_take(&rest, min_u64(rest.left, STRETCH_SIZE)));
	}
	wait_for(pager, number);
	return (number + 1) * STRETCH_SIZE;
}

static void leave(struct pager *base)
{
	struct shared_pager *pager = container_of(base, struct shared_pager, pager);

	for (struct stretch *stretch = pager->ring; stretch < pager->ring + STRETCHES; stretch++) {
		task_wait(pager->workers, &stretch->task);
		give_back(stretch, stretch->bytes);
		stretch->bytes.left = 0;
	}
	pager->next = 0;
}

struct pager *pager_new(struct workers *workers)
{
	if (!workers->threads.count)
		return NULL;

	struct shared_pager *pager = must_alloc(sizeof(*pager));

	*pager = (struct shared_pager){ { reach, leave }, .workers = workers };
	for (size_t i = 0; i < STRETCHES; i++)
		pager->ring[i].task.run = move_pages;
	return &pager->pager;
}

void pager_free(struct pager *pager)
{
	free(pager);
}
