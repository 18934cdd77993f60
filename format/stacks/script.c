// SPDX-License-Identifier: GPL-2.0-only
/* A sample is a header line. Its one frame follows on that line, or its chain on indented lines. */
#include "format/stacks/script.h"

#include <ctype.h>
#include <inttypes.h>

#include "format/base/arena.h"
#include "format/base/limits.h"
#include "format/base/strings.h"
#include "format/stacks/script_line.h"

#define LINES_LOOKED_AT 64
#define TRACE_ERROR " instruction trace error "
#define EXPECTED "a sample or a frame of `perf script`"

struct listed_frame {
	struct script_frame frame;
	struct script_source source;
	bool has_source;
};

struct script_reader {
	struct line_reader *lines;
	struct pprof_builder *builder;
	struct script_header header;
	uint64_t header_number; /* of its line */
	bool is_in_sample;
	bool has_chain; /* else the frame, if any, is from the header's line */
	VECTOR(struct listed_frame) frames;
	struct arena text; /* of the current sample */
	VECTOR(struct built_line) inlined;
	struct built_sample sample;
	uint64_t first_time, last_time;
};

/* A thread's name may begin like a comment or a prompt. */
static bool is_full_header(const char *line)
{
	SCOPED_FREE char *copy = must_strdup(line);
	struct script_header header;

	return script_header_parse(copy, &header) && header.time && header.tid && header.event;
}

bool script_is_in(struct cursor text)
{
	SCOPED(line_reader) reader = { .rest = text, .is_data = is_full_header };
	struct script_header header;
	struct script_frame frame;
	bool follows_header = false;
	size_t looked_at = 0;

	for (char *line; looked_at < LINES_LOOKED_AT && (line = line_reader_next(&reader));
	     looked_at++) {
		if (follows_header && *line == '\t' && script_frame_parse(line, true, &frame))
			return true;
		follows_header = script_header_parse(line, &header);
		if (follows_header &&
		    ((header.time && (header.event || header.tid)) ||
		     (script_frame_parse(header.rest, true, &frame) && frame.addr > UINT8_MAX)))
			return true;
	}
	return false;
}

/* perf gives an inlined function the address of the function that it is in. */
static void add_locations(struct script_reader *r)
{
	r->sample.locations.count = r->inlined.count = 0;
	/* perf subtracts 1 from a return address, so the 0 that ends a stack is UINT64_MAX. */
	if (r->frames.count > 1 && vector_last(&r->frames)->frame.addr == UINT64_MAX)
		r->frames.count--;
	vector_each(listed, &r->frames) {
		const struct script_frame *frame = &listed->frame;

		vector_push(&r->inlined, (struct built_line){ frame->name, listed->source.file,
							      listed->source.line });
		if ((frame->is_inlined || listed->source.is_inlined) &&
		    listed != vector_last(&r->frames) && listed[1].frame.addr == frame->addr)
			continue;

		uint32_t id = pprof_builder_location(
			r->builder, &(struct built_location){ .object = frame->object,
							      .addr = frame->addr,
							      .lines = r->inlined.items,
							      .line_count = r->inlined.count });

		vector_push(&r->sample.locations, id);
		r->inlined.count = 0;
	}
}

static void end_sample(struct script_reader *r)
{
	const struct script_header *header = &r->header;
	const char *event = header->event ?: BUILDER_UNKNOWN_EVENT;
	bool is_clock = starts_with(event, "cpu-clock") || starts_with(event, "task-clock");

	if (r->is_in_sample) {
		add_locations(r);
		r->sample = (struct built_sample){ .event = event,
						   .unit = is_clock && header->has_period
								   ? "nanoseconds"
								   : "count",
						   .comm = header->comm,
						   .pid = header->pid,
						   .tid = header->tid,
						   .count = 1,
						   .value = header->period,
						   .locations = r->sample.locations };
		if (!pprof_builder_sample(r->builder, &r->sample))
			line_reader_reject(
				&(struct line_reader){ .file = r->lines->file,
						       .diagnostics = r->lines->diagnostics,
						       .number = r->header_number },
				"within the limits on events and periods");
		r->first_time = min_u64(r->first_time, header->time);
		r->last_time = max_u64(r->last_time, header->time);
	}
	r->is_in_sample = r->has_chain = false;
	r->header = (struct script_header){ 0 };
	r->frames.count = 0;
	arena_free(&r->text);
}

static char *keep(struct script_reader *r, const char *text)
{
	return text ? (char *)arena_string(&r->text, text, strlen(text)) : NULL;
}

/*
 * Cuts the sampled address, its symbol and its object out of what follows a header. Other fields of
 * -F may surround them, such as addr, weight and phys_addr, and a branch has "=> TARGET". perf pads
 * all those numbers to 16 columns. The sampled address is the last one that has a symbol.
 */
static char *cut_sampled_frame(char *rest)
{
	const size_t width = 16;
	char *frame = rest;

	for (char *at = rest + strspn(rest, " "); (at = strchr(at, ' '));) {
		size_t blanks = strspn(at, " "), digits = strspn(at + blanks, "0123456789abcdef");
		const char *after = at + blanks + digits;

		if (digits && blanks + digits >= width && (!*after || *after == ' ')) {
			bool is_target = at - rest >= 3 && starts_with(at - 3, " =>");

			if (is_target || (!*after && at[-1] == ')')) {
				*(is_target ? at - 3 : at) = 0;
				break;
			}
			if (*after && !strchr(" (", after[1]))
				frame = at + blanks;
		}
		at += blanks;
	}
	return frame;
}

static void begin_sample(struct script_reader *r, const struct script_header *header)
{
	struct listed_frame listed = { 0 };

	end_sample(r);
	if (starts_with(header->rest, "PERF_RECORD_"))
		return;
	r->is_in_sample = true;
	r->header = *header;
	r->header_number = r->lines->number;
	r->header.comm = keep(r, header->comm);
	r->header.event = keep(r, header->event);
	/* perf prints an address without 0x. A number with 0x is a system call's return value. */
	if (!starts_with(header->rest, "0x") &&
	    script_frame_parse(cut_sampled_frame(keep(r, header->rest)), true, &listed.frame))
		vector_push(&r->frames, listed);
}

static bool take_indented_line(struct script_reader *r, char *line)
{
	struct listed_frame listed = { 0 };

	if (script_frame_parse(line, true, &listed.frame)) {
		r->frames.count = r->has_chain ? r->frames.count : 0;
		r->has_chain = true;
		if (r->frames.count == LIMIT_STACK_DEPTH)
			return false;
		vector_push(&r->frames, listed);
		return true;
	}
	if (*line == '\t' || !r->frames.count || vector_last(&r->frames)->has_source ||
	    !strpbrk(line, ":[("))
		return false;
	vector_last(&r->frames)->source = script_source_parse(line + strspn(line, " "));
	vector_last(&r->frames)->has_source = true;
	return true;
}

void script_read(struct line_reader *reader, struct pprof_builder *builder)
{
	struct script_reader r = { .lines = reader, .builder = builder, .first_time = UINT64_MAX };
	struct script_header header;

	reader->is_data = is_full_header;
	for (char *line; (line = line_reader_next(reader));) {
		if (!*line)
			end_sample(&r);
		else if (starts_with(line, TRACE_ERROR))
			diagnose(reader->diagnostics, FINDING_LOST_SAMPLES,
				 whole_file(reader->file),
				 "line %" PRIu64
				 " says that perf could not decode a part of the trace",
				 reader->number);
		else if (script_header_parse(line, &header))
			begin_sample(&r, &header);
		else if (!r.is_in_sample || !isblank((unsigned char)*line) ||
			 !take_indented_line(&r, keep(&r, line)))
			line_reader_reject(reader, EXPECTED);
	}
	end_sample(&r);
	builder->duration = r.last_time - min_u64(r.first_time, r.last_time);
	vector_free(&r.frames);
	vector_free(&r.inlined);
	vector_free(&r.sample.locations);
}
