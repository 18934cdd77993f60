// SPDX-License-Identifier: GPL-2.0-only
#include "format/perf/writer.h"

#include "format/perf/features.h"

/* perf holds two rounds in memory. */
#define ROUND_SIZE MIB

static void put_attr(struct perf_writer *writer, struct buffer *b, const struct perf_event *event,
		     size_t size)
{
	size_t start = b->size;

	buffer_bytes(b, event->attr.data, event->attr.left);
	if (size != event->attr.left) {
		buffer_zeros(b, size - event->attr.left);
		buffer_set_uint(b, start + sizeof(uint32_t), size, sizeof(uint32_t));
	}
	if (writer->edit_attr)
		writer->edit_attr(b, start, size);
	if (writer->for_perf.version)
		downgrade_attr(&writer->for_perf, event, b, start);
}

/*
 * Whether the target perf cannot read this feature. In a file, unlike a pipe, perf skips an unknown
 * feature. PMU_CAPS is an exception, because it reuses an older feature's number.
 */
static bool is_too_new(const struct perf_writer *writer, unsigned feature)
{
	return writer->for_perf.version && writer->source->features[feature].present &&
	       writer->for_perf.version < perf_first_for_feature(feature) &&
	       (output_is_stream(writer->out) || feature == FEATURE_PMU_CAPS);
}

/* The features that are not copied describe how the source was stored, or are written anew. */
static bool is_copied(const struct perf_writer *writer, unsigned feature)
{
	return writer->source->features[feature].present && !is_too_new(writer, feature) &&
	       feature != FEATURE_BUILD_ID && feature != FEATURE_AUXTRACE &&
	       feature != FEATURE_DIR_FORMAT &&
	       (feature != FEATURE_COMPRESSED || writer->is_compressed);
}

static void put_copied_feature(const struct perf_writer *writer, struct buffer *b, unsigned feature)
{
	struct cursor content = writer->source->features[feature].content;
	struct event_descriptions all = event_descriptions_in(content);
	struct event_description one;
	size_t start = b->size;

	buffer_bytes(b, content.data, content.left);
	while (feature == FEATURE_EVENT_DESC && event_descriptions_next(&all, &one) &&
	       one.attr_size >= ATTR_FIRST_SIZE) {
		if (writer->edit_attr)
			writer->edit_attr(b, start + one.attr_offset, one.attr_size);
		if (writer->for_perf.version)
			downgrade_attr_bits(&writer->for_perf, b, start + one.attr_offset,
					    one.attr_size);
	}
}

static void put_tracing_record(struct buffer *b, struct cursor content)
{
	size_t start = record_begin(b, RECORD_HEADER_TRACING_DATA, 0);

	buffer_u32(b, align_up(content.left, 8));
	buffer_u32(b, 0);
	record_end(b, start);
	buffer_bytes(b, content.data, content.left);
	buffer_pad(b, start, 8);
}

static bool end_record_that_fits(struct buffer *b, size_t start)
{
	bool fits = b->size - start <= RECORD_MAX_SIZE;

	if (fits)
		record_end(b, start);
	else
		b->size = start;
	return fits;
}

static bool begin_pipe(struct perf_writer *writer, struct error *err)
{
	const struct perf_file *source = writer->source;
	struct buffer *b = &writer->out->buffer;

	buffer_u64(b, PERF_MAGIC);
	buffer_u64(b, PERF_PIPE_HEADER_SIZE);
	vector_each(event, &source->events) {
		size_t start = record_begin(b, RECORD_HEADER_ATTR, 0);

		put_attr(writer, b, *event, (*event)->attr.left);
		buffer_bytes(b, (*event)->ids.data, (*event)->ids.left);
		if (!end_record_that_fits(b, start))
			return fail_at(err, FINDING_NONE, whole_file(source->name),
				       "an event has too many ids for a pipe; write to a file");
	}
	for (unsigned feature = FEATURE_BUILD_ID; feature < FEATURE_COUNT; feature++) {
		if (!is_copied(writer, feature))
			continue;

		size_t start = record_begin(b, RECORD_HEADER_FEATURE, 0);

		/* Unpadded, as perf tells the versions of some features by their size. */
		buffer_u64(b, feature);
		put_copied_feature(writer, b, feature);
		if (!end_record_that_fits(b, start))
			diagnose(source->diagnostics, FINDING_PIPE_FEATURE,
				 source->features[feature].place,
				 "feature section %u is too large for a pipe and is left out",
				 feature);
	}
	if (is_copied(writer, FEATURE_TRACING_DATA))
		put_tracing_record(b, source->features[FEATURE_TRACING_DATA].content);
	return true;
}

static void begin_file(struct perf_writer *writer)
{
	struct buffer *b = &writer->out->buffer;
	uint64_t ids_offset = PERF_FILE_HEADER_SIZE;

	buffer_zeros(b, PERF_FILE_HEADER_SIZE);
	vector_each(event, &writer->source->events) {
		buffer_bytes(b, (*event)->ids.data, (*event)->ids.left);
		writer->attr_size = max_u64(writer->attr_size, (*event)->attr.left);
	}
	writer->attrs_offset = b->size;
	vector_each(event, &writer->source->events) {
		put_attr(writer, b, *event, writer->attr_size);
		buffer_u64(b, ids_offset);
		buffer_u64(b, (*event)->ids.left);
		ids_offset += (*event)->ids.left;
	}
	if (writer->for_perf.version)
		writer->attr_size = perf_attr_size_of(writer->for_perf.version);
}

bool perf_writer_begin(struct perf_writer *writer, struct error *err)
{
	bool swap = writer->source->swap;

	writer->out->buffer.swap = writer->build_ids.swap = writer->auxtrace_index.swap = swap;
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		writer->for_perf.dropped_features += is_too_new(writer, feature);
	if (!output_is_stream(writer->out))
		begin_file(writer);
	else if (!begin_pipe(writer, err))
		return false;
	writer->data_offset = writer->round_start = output_position(writer->out);
	return true;
}

static bool is_framing(const struct perf_writer *writer, uint32_t type)
{
	switch (type) {
	case RECORD_FINISHED_ROUND:
	case RECORD_HEADER_BUILD_ID:
	case RECORD_HEADER_TRACING_DATA:
	case RECORD_HEADER_FEATURE:
		return true;
	case RECORD_HEADER_ATTR:
		return writer->source->is_pipe;
	default:
		return false;
	}
}

static void end_round(struct perf_writer *writer)
{
	struct buffer *b = &writer->out->buffer;

	record_end(b, record_begin(b, RECORD_FINISHED_ROUND, 0));
	writer->round_start = output_position(writer->out);
}

void perf_writer_record(struct perf_writer *writer, const struct perf_record *record)
{
	struct perf_record older;

	if (is_framing(writer, record->type))
		return;
	if (unlikely(writer->for_perf.version)) {
		older = *record;
		if (!downgrade_record(&writer->for_perf, writer->source, &older))
			return;
		record = &older;
	}
	if (record->type == RECORD_AUXTRACE) {
		buffer_u64(&writer->auxtrace_index, output_position(writer->out));
		buffer_u64(&writer->auxtrace_index, RECORD_HEADER_SIZE + record->body.left);
	}
	output_write(writer->out, record->bytes, record->size);
	if (output_position(writer->out) - writer->round_start >= ROUND_SIZE)
		end_round(writer);
}

void perf_writer_build_id(struct perf_writer *writer, const struct build_id_entry *entry)
{
	if (output_is_stream(writer->out))
		build_id_entry_write(&writer->out->buffer, RECORD_HEADER_BUILD_ID, entry);
	else
		build_id_entry_write(&writer->build_ids, 0, entry);
}

/*
 * Readers look for the host name's bit to tell whether the feature bitmap has words of 32 or 64
 * bits. In a big-endian file, feature 35 has the bit that the host name has with 32-bit words. So
 * the host name must then be written too.
 */
static bool needs_host_name(const struct perf_writer *writer)
{
	return writer->source->swap != HOST_IS_BIG_ENDIAN &&
	       is_copied(writer, 32 + FEATURE_HOSTNAME);
}

static bool put_feature(const struct perf_writer *writer, struct buffer *b, unsigned feature)
{
	const struct buffer *index = &writer->auxtrace_index;

	if (is_copied(writer, feature)) {
		put_copied_feature(writer, b, feature);
	} else if (feature == FEATURE_HOSTNAME && needs_host_name(writer)) {
		buffer_u32(b, sizeof(uint32_t));
		buffer_zeros(b, sizeof(uint32_t));
	} else if (feature == FEATURE_BUILD_ID && writer->build_ids.size) {
		buffer_bytes(b, writer->build_ids.data, writer->build_ids.size);
	} else if (feature == FEATURE_AUXTRACE &&
		   (index->size || writer->source->features[feature].present)) {
		buffer_u64(b, index->size / PERF_SECTION_SIZE);
		buffer_bytes(b, index->data, index->size);
	} else {
		return false;
	}
	return true;
}

static void put_features(const struct perf_writer *writer, uint64_t bitmap[FEATURE_COUNT / 64])
{
	SCOPED(buffer) contents = { .swap = writer->source->swap };
	size_t starts[FEATURE_COUNT + 1] = { 0 }, count = 0;

	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (put_feature(writer, &contents, feature)) {
			bitmap[feature / 64] |= UINT64_C(1) << feature % 64;
			starts[++count] = contents.size;
		}
	}

	uint64_t first = output_position(writer->out) + count * PERF_SECTION_SIZE;

	for (size_t i = 0; i < count; i++) {
		buffer_u64(&writer->out->buffer, first + starts[i]);
		buffer_u64(&writer->out->buffer, starts[i + 1] - starts[i]);
	}
	output_write(writer->out, contents.data, contents.size);
}

void perf_writer_end(struct perf_writer *writer)
{
	SCOPED(buffer) header = { .swap = writer->source->swap };
	uint64_t bitmap[FEATURE_COUNT / 64] = { 0 };

	/* Also keeps the data's size above 0, which would mean an unfinished file. */
	end_round(writer);
	if (output_is_stream(writer->out))
		return;
	buffer_u64(&header, PERF_MAGIC);
	buffer_u64(&header, PERF_FILE_HEADER_SIZE);
	buffer_u64(&header, writer->attr_size + PERF_SECTION_SIZE);
	buffer_u64(&header, writer->attrs_offset);
	buffer_u64(&header, writer->data_offset - writer->attrs_offset);
	buffer_u64(&header, writer->data_offset);
	buffer_u64(&header, output_position(writer->out) - writer->data_offset);
	buffer_zeros(&header, PERF_SECTION_SIZE);
	put_features(writer, bitmap);
	for (size_t i = 0; i < ARRAY_SIZE(bitmap); i++)
		buffer_u64(&header, bitmap[i]);
	output_patch(writer->out, 0, header.data, header.size);
}

void perf_writer_free(struct perf_writer *writer)
{
	downgrade_free(&writer->for_perf);
	buffer_free(&writer->build_ids);
	buffer_free(&writer->auxtrace_index);
}
