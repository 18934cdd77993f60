// SPDX-License-Identifier: GPL-2.0-only
/* "comm;root;leaf PERIOD" lines, as FlameGraph's collapsers write them. */

#include "format/base/escape.h"
#include "util/export/export.h"
#include "util/export/sites.h"

struct folder {
	const struct profile *profile;
	struct sites sites;
	VECTOR(struct pooled) texts; /* by site */
	struct arena arena;
	struct numbers path;
	uint32_t *ranks; /* of the nodes of sites.tree */
};

static void format_sites(struct folder *folder)
{
	static const char *const suffixes[] = {
		[CODE_NATIVE] = "", [CODE_KERNEL] = "_[k]", [CODE_JIT] = "_[j]"
	};
	SCOPED(buffer) name = { 0 };
	SCOPED(buffer) text = { 0 };

	vector_each(label, &folder->sites.labels) {
		name.size = text.size = 0;
		label_name(label, &name);
		buffer_text(&name, label->key.is_joined ? " (joined)" : "");
		buffer_folded_frame(&text, buffer_terminated(&name),
				    label->key.is_inlined ? "_[i]" : suffixes[label->key.kind]);
		vector_push(&folder->texts,
			    (struct pooled){ arena_copy(&folder->arena, text.data, text.size),
					     text.size });
	}
}

static const char *comm_of(const struct folder *folder, const struct entry *entry)
{
	const char *comm = profile_thread(folder->profile, entry->key.thread)->comm;

	return comm && *comm ? comm : UNKNOWN_NAME;
}

static uint32_t node_of(const struct folder *folder, const struct entry *entry)
{
	return folder->sites.node_by_stack[entry->key.stack];
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct entry *const *a = left, *const *b = right;
	const struct folder *folder = context;

	return strcmp(comm_of(folder, *a), comm_of(folder, *b))
		       ?: compare_u64(folder->ranks[node_of(folder, *a)],
				      folder->ranks[node_of(folder, *b)]);
}

static void put_line(struct folder *folder, struct buffer *b, const struct entry *entry,
		     uint64_t period)
{
	buffer_folded_root(b, comm_of(folder, entry));
	sites_expand(&folder->sites, node_of(folder, entry), &folder->path);
	vector_each(site, &folder->path)
		buffer_bytes(b, folder->texts.items[*site].bytes, folder->texts.items[*site].size);
	buffer_u8(b, ' ');
	buffer_decimal(b, period, 0, 0);
	buffer_u8(b, '\n');
}

static void write_folded(struct exporter *exporter)
{
	struct folder folder = { exporter->profile, .sites = sites_of(exporter->profile) };
	struct entries entries = profile_entries(folder.profile);
	VECTOR(const struct entry *) lines = { 0 };
	uint64_t period = 0;

	folder.ranks = stack_tree_ranks(&folder.sites.tree);
	format_sites(&folder);
	vector_each(entry, &entries) {
		if (entry->key.column == exporter->columns.items[0])
			vector_push(&lines, entry);
	}
	if (lines.count)
		qsort_r(lines.items, lines.count, sizeof(*lines.items), compare_lines, &folder);
	for (size_t i = 0; i < lines.count && !exporter->out->failure; i++) {
		period += lines.items[i]->total.period;
		if (i + 1 < lines.count &&
		    !compare_lines(&lines.items[i], &lines.items[i + 1], &folder))
			continue;
		put_line(&folder, exporter->buffer, lines.items[i], period);
		export_drain(exporter);
		period = 0;
	}
	vector_free(&lines);
	free(folder.ranks);
	vector_free(&folder.path);
	vector_free(&folder.texts);
	arena_free(&folder.arena);
	sites_free(&folder.sites);
}

const struct export_format folded_format = {
	.name = "folded",
	.extensions = { ".folded", ".collapsed", ".txt" },
	.write = write_folded,
	.detail = DETAIL_INLINED,
	.has_one_event = true,
};
