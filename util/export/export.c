// SPDX-License-Identifier: GPL-2.0-only
#include "util/export/export.h"

#include <libdeflate.h>

#include "format/io/path.h"
#include "format/perf/features.h"

/* Stacks repeat so much that the quickest level already does well. */
#define GZIP_LEVEL 1

const struct export_format *const export_formats[] = {
	&flamegraph_format, &folded_format, &pprof_format, &firefox_format, NULL,
};

const struct export_format *export_format_named(const char *name)
{
	const struct export_format *const *format = export_formats;

	while (*format && strcmp((*format)->name, name) != 0)
		format++;
	return *format;
}

const struct export_format *export_format_for(const char *path)
{
	SCOPED_FREE char *bare =
		must_strndup(path, strlen(path) - (ends_with(path, ".gz") ? strlen(".gz") : 0));

	for (const struct export_format *const *format = export_formats; *format; format++) {
		for (const char *const *extension = (*format)->extensions; *extension;
		     extension++) {
			if (ends_with(bare, *extension))
				return *format;
		}
	}
	return NULL;
}

size_t export_event_number(const struct exporter *exporter, uint32_t event)
{
	size_t number = 0;

	while (exporter->events.items[number]->index != event)
		number++;
	return number;
}

uint64_t export_start_time(const struct exporter *exporter)
{
	uint64_t offset;

	return exporter->events.count && perf_feature_wall_clock_offset(
						 &exporter->tool.session->file, &offset)
		       ? exporter->profile.first_time + offset
		       : 0;
}

/* In one piece, as browsers read only the first member of a gzip file. */
static bool append_gzipped(struct buffer *b, const struct buffer *plain, struct error *err)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);

	if (!compressor)
		return fail(err, "there is not enough memory to compress the output");

	size_t room = libdeflate_gzip_compress_bound(compressor, plain->size);
	size_t size = libdeflate_gzip_compress(compressor, plain->data, plain->size,
					       buffer_extend(b, room), room);

	b->size -= room - size;
	libdeflate_free_compressor(compressor);
	return true;
}

static bool finish(struct tool *tool, struct error *err)
{
	struct exporter *exporter = container_of(tool, struct exporter, tool);

	for (size_t i = 0; i < exporter->profile.totals.count; i++) {
		if (exporter->profile.totals.items[i].samples)
			vector_push(&exporter->events, tool->session->file.events.items[i]);
	}
	exporter->buffer = exporter->is_gzipped ? &exporter->uncompressed : &exporter->out->buffer;
	exporter->format->write(exporter);
	return !exporter->is_gzipped ||
	       append_gzipped(&exporter->out->buffer, exporter->buffer, err);
}

struct tool *export_tools(struct exporter *exporter)
{
	static const struct tool_ops ops = { .finish = finish };

	exporter->tool.ops = &ops;
	exporter->profile.keep_timeline = exporter->format->has_timeline;
	exporter->forecast.with_lines = exporter->format->has_lines;
	return tool_chain(forecast_tool(&exporter->forecast),
			  tool_chain(profile_tool(&exporter->profile), &exporter->tool));
}

void exporter_free(struct exporter *exporter)
{
	forecast_free(&exporter->forecast);
	profile_free(&exporter->profile);
	vector_free(&exporter->events);
	buffer_free(&exporter->uncompressed);
}
