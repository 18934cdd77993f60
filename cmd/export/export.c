// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/export/export.h"

#include "format/base/strings.h"
#include "format/io/gzip.h"
#include "format/io/path.h"

/* Stacks repeat so much that the quickest level already does well. */
#define GZIP_LEVEL 1
#define MEMBER_SIZE (MIB / 4)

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

/* Moves what the format has written to the output, as one member of a gzip file. */
static void put_member(struct exporter *exporter)
{
	struct buffer *plain = exporter->buffer;

	buffer_gzip(&exporter->out->buffer, plain->data, plain->size, GZIP_LEVEL);
	plain->size = 0;
}

void export_drain(struct exporter *exporter)
{
	bool is_gzipped = exporter->buffer != &exporter->out->buffer;

	/* Browsers read only a gzip file's first member, so only a large merge gets several. */
	if (is_gzipped && exporter->backlog && exporter->buffer->size >= MEMBER_SIZE)
		put_member(exporter);
	output_drain(exporter->out);
}

void export_each_entry(struct exporter *exporter,
		       void (*visit)(void *context, const struct entry *entry,
				     struct frame_list stack),
		       void *context)
{
	struct entries entries = profile_entries(exporter->profile);

	SCOPED(stack_path) path = { 0 };

	if (exporter->backlog && !backlog_each(exporter->backlog, visit, context, exporter->err))
		exporter->has_failed = true;
	vector_each(entry, &entries)
		visit(context, entry, profile_stack(exporter->profile, &path, entry->key.stack));
}

bool export_profile(const struct profile *profile, const char *filters,
		    const struct snippets *snippets, const struct backlog *backlog,
		    const struct export_format *format, bool is_gzipped, struct output *out,
		    struct error *err)
{
	SCOPED(buffer) plain = { 0 };
	struct exporter exporter = {
		profile,    snippets,
		filters,    .buffer = is_gzipped ? &plain : &out->buffer,
		.out = out, .backlog = backlog && backlog->count ? backlog : NULL,
		.err = err
	};

	for (uint32_t column = 0; column < profile_column_count(profile); column++) {
		if (profile_column(profile, column)->total.samples)
			vector_push(&exporter.columns, column);
	}
	format->write(&exporter);
	vector_free(&exporter.columns);
	if (is_gzipped)
		put_member(&exporter);
	return !exporter.has_failed;
}
