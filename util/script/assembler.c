// SPDX-License-Identifier: GPL-2.0-only
#include "util/script/assembler.h"

#include "util/task/fan.h"

/* About half a MiB of text, which stays in the processor's cache until it is written. */
#define MOST_FRAMES 4096
#define MOST_OTHER_BYTES (MIB / 4)

/* Where in the other text some frames go. */
struct insertion {
	size_t at, count;
	struct frame_texts *texts;
};

struct job {
	struct buffer other;
	VECTOR(struct insertion) insertions;
	struct numbers frames; /* of all insertions, one after another */
	struct buffer text;
};

struct assembler {
	struct output *out;
	struct fan *fan;
	struct job *job;
};

static void assemble(void *context, void *argument, unsigned lane)
{
	struct job *job = argument;
	const uint32_t *frame = job->frames.items;
	size_t done = 0;

	(void)context, (void)lane;
	vector_each(insertion, &job->insertions) {
		size_t skipped = insertion->texts->separator_size;

		buffer_bytes(&job->text, job->other.data + done, insertion->at - done);
		done = insertion->at;
		for (const uint32_t *end = frame + insertion->count; frame < end;
		     frame++, skipped = 0) {
			const struct frame_text *text =
				shelf_at(&insertion->texts->by_location, *frame);

			buffer_bytes(&job->text, text->bytes + skipped, text->size - skipped);
		}
	}
	buffer_bytes(&job->text, job->other.data + done, job->other.size - done);
}

static bool write_job(void *context, void *argument, struct error *err)
{
	struct output *out = ((struct assembler *)context)->out;
	struct job *job = argument;

	output_take(out, &job->text);
	job->other.size = job->insertions.count = job->frames.count = 0;
	return output_check(out, err);
}

static void free_job(void *argument)
{
	struct job *job = argument;

	buffer_free(&job->other);
	vector_free(&job->insertions);
	vector_free(&job->frames);
	buffer_free(&job->text);
}

struct assembler *assembler_new(struct output *out, struct workers *workers)
{
	static const struct fan_ops ops = { sizeof(struct job), assemble, write_job, free_job };
	struct assembler *assembler = must_alloc(sizeof(*assembler));

	*assembler = (struct assembler){ out, .fan = fan_new(workers, &ops, assembler) };
	assembler->job = fan_job(assembler->fan);
	return assembler;
}

void assembler_free(struct assembler *assembler)
{
	fan_free(assembler->fan);
	free(assembler);
}

struct buffer *assembler_buffer(struct assembler *assembler)
{
	return &assembler->job->other;
}

void assembler_add_frames(struct assembler *assembler, struct frame_texts *texts,
			  struct frame_list frames)
{
	struct job *job = assembler->job;

	vector_push(&job->insertions, (struct insertion){ job->other.size, frames.count, texts });
	numbers_append(&job->frames, frames.items, frames.count);
}

static bool send_job(struct assembler *assembler, struct error *err)
{
	bool ok = fan_send(assembler->fan, err);

	assembler->job = fan_job(assembler->fan);
	return ok;
}

bool assembler_end_sample(struct assembler *assembler, struct error *err)
{
	const struct job *job = assembler->job;

	return (job->frames.count < MOST_FRAMES && job->other.size < MOST_OTHER_BYTES) ||
	       send_job(assembler, err);
}

bool assembler_flush(struct assembler *assembler, struct error *err)
{
	bool ok = (!assembler->job->other.size || send_job(assembler, err)) &&
		  fan_drain(assembler->fan, err);

	output_flush(assembler->out);
	return ok && output_check(assembler->out, err);
}
