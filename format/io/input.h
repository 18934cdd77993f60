// SPDX-License-Identifier: GPL-2.0-only
/* A whole input as one stable range of memory, of which only a window stays resident. */
#pragma once

#include <sys/stat.h>

#include "format/base/error.h"
#include "format/base/vector.h"
#include "format/io/cursor.h"

struct input {
	char *name; /* for messages */
	const uint8_t *data;
	size_t size;
	bool mapped;
	uint64_t origin; /* of a copy of a part, where in the whole it begins */
};

/*
 * For a path that came from a recording: opens regular files only, so a FIFO cannot block and a
 * device is never touched. Returns -1 on failure.
 */
int open_regular_file(const char *path, struct stat *status, struct error *err);

MUST_CHECK bool input_open(struct input *input, const char *path, struct error *err);

/*
 * For a path from the user: also takes "-", a FIFO or a /proc file, and reads it to its end. No
 * output may replace the file afterwards.
 */
MUST_CHECK bool input_open_stream(struct input *input, const char *path, struct error *err);

/* Maps `size` bytes of an open file. */
MUST_CHECK bool input_map(struct input *input, const char *name, int fd, uint64_t size,
			  struct error *err);

void input_from_bytes(struct input *input, const char *name, const void *bytes, size_t size);
void input_free(struct input *input);

static inline struct cursor input_cursor(const struct input *input, bool swap)
{
	return cursor_over(input->data, input->size, swap);
}

static inline struct place input_place(const struct input *input, const void *at)
{
	return (struct place){ input->name, input->origin + ((const uint8_t *)at - input->data) };
}

/* The least memory that the kernel maps at a page fault. */
#define WINDOW_STEP 0x10000

/* The most memory that one page fault maps: a whole huge page of the page cache. */
#define FAULT_SIZE (2 * MIB)
#define WINDOW_SIZE (16 * MIB)

/* One reader's account of the pages that it has made resident. Starts zeroed. */
struct window {
	const struct input *input;
	size_t low, high, last;
	size_t resident;
};

/* Gives the pages back. Pointers stay valid: the kernel maps a page again when it is read. */
void window_release(struct window *window);

void window_move(struct window *window, const struct input *input, size_t offset, size_t size);

/* Notes a read, and releases the window when it has grown too large. */
static inline void window_touch(struct window *window, const struct input *input, const void *at,
				size_t size)
{
	size_t offset = (const uint8_t *)at - input->data;

	if (unlikely(window->input != input || offset + size - window->last > WINDOW_STEP))
		window_move(window, input, offset, size);
}

/* Windows for a reader that alternates between inputs, which the reader numbers. Starts zeroed. */
struct window_set {
	VECTOR(struct window) windows;
	size_t resident;
};

void window_set_release(struct window_set *set);
void window_set_touch(struct window_set *set, size_t number, const struct input *input,
		      const void *at, size_t size);

/* Notes a read, for a caller that knows the `cost`: how many bytes the read makes resident. */
static inline void window_set_charge(struct window_set *set, size_t number,
				     const struct input *input, const void *at, size_t size,
				     size_t cost)
{
	struct window *window = vector_slot(&set->windows, number);
	size_t offset = (const uint8_t *)at - input->data;

	window->low = window->input ? min_u64(window->low, offset) : offset;
	window->high = max_u64(window->high, offset + size + WINDOW_STEP);
	window->input = input;
	set->resident += cost;
	if (unlikely(set->resident > WINDOW_SIZE))
		window_set_release(set);
}

/* Gives back the pages around bytes that were read only to be copied. */
static inline void input_release(const struct input *input, const void *at, size_t size)
{
	size_t offset = (const uint8_t *)at - input->data;

	window_release(&(struct window){ input, offset, .high = offset + size });
}

/* Call this before the inputs are freed. */
void window_set_free(struct window_set *set);

/* For a reader that goes through a mapped input from start to end, in place of a window. */
struct prefetcher {
	/* Returns the offset at which to call reach() again. */
	size_t (*reach)(struct prefetcher *prefetcher, const struct input *input, size_t offset);
	void (*leave)(struct prefetcher *prefetcher);
};
