// SPDX-License-Identifier: GPL-2.0-only
#include "util/export/export.h"

#include <libdeflate.h>

#include "format/base/strings.h"
#include "format/io/path.h"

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

size_t export_column_rank(const struct exporter *exporter, uint32_t column)
{
	size_t rank = 0;

	while (exporter->columns.items[rank] != column)
		rank++;
	return rank;
}

uint64_t export_start_time(const struct exporter *exporter)
{
	const struct provenance *provenance = profile_provenance(exporter->profile);

	return exporter->columns.count && provenance->wall_clock_offset
		       ? provenance->first_time + provenance->wall_clock_offset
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

bool export_profile(const struct profile *profile, const struct excerpts *excerpts,
		    const struct export_format *format, bool is_gzipped, struct output *out,
		    struct error *err)
{
	SCOPED(buffer) plain = { 0 };
	struct exporter exporter = { profile, excerpts,
				     .buffer = is_gzipped ? &plain : &out->buffer, .out = out };

	for (uint32_t column = 0; column < profile_column_count(profile); column++) {
		if (profile_column(profile, column)->total.samples)
			vector_push(&exporter.columns, column);
	}
	format->write(&exporter);
	vector_free(&exporter.columns);
	return !is_gzipped || append_gzipped(&out->buffer, &plain, err);
}
