// SPDX-License-Identifier: GPL-2.0-only
/* "comm;root;leaf PERIOD" lines, as FlameGraph's collapsers write them. */
#include "cmd/export/export.h"
#include "format/base/escape.h"
#include "format/base/pool.h"
#include "format/base/table.h"
#include "format/io/path.h"
#include "util/symbols/naming/names.h"
#include <inttypes.h>

/* A function as it is shown. An inlined copy is another label than the function itself. */
struct label {
	struct label_key {
		const char *name; /* NULL if unknown */
		const char *dso;  /* only if it has no name */
		uint32_t kind;	  /* an enum code_kind */
		uint16_t is_inlined, marks;
		const char *file; /* NULL without --lines */
		uint64_t line;
	} key;
};

struct line {
	const char *comm;
	uint32_t node, rank; /* in the tree of texts */
	uint64_t period;
};

struct collapser {
	const struct code *code;
	bool with_lines;
	struct pool names;
	TABLE(struct label) labels;
	/* The labels of a location, outermost first, and the text of each such list. */
	struct pool label_lists;
	VECTOR(struct buffer) texts;
	struct numbers lists_by_location; /* plus 1 */
	struct stack_tree tree;		  /* of label lists */
};

static void put_label(const struct label_key *label, struct buffer *text)
{
	static const char *const suffixes[] = {
		[CODE_NATIVE] = "", [CODE_KERNEL] = "_[k]", [CODE_JIT] = "_[j]"
	};
	const char *object = label->dso ? short_path(label->dso) : UNKNOWN_NAME;
	SCOPED(buffer) name = { 0 };

	if (label->name || label->is_inlined)
		buffer_text(&name, label->name ?: UNKNOWN_INLINED);
	else
		buffer_printf(&name, *object == '[' ? "%s" : "[%s]", object);
	if (label->file)
		buffer_printf(&name, " (%s:%" PRIu64 ")", label->file, label->line);
	marks_put(label->marks, "()", &name);
	buffer_folded_frame(text, buffer_terminated(&name),
			    label->is_inlined ? "_[i]" : suffixes[label->kind]);
}

static uint32_t label_of(struct collapser *collapser, uint32_t location,
			 const struct source *source)
{
	const struct function *function = code_function_at(collapser->code, location);
	SCOPED(buffer) name = { 0 };

	source_put_name(collapser->code, source, &name);

	struct label_key label = {
		.name = source->name ? pool_string(&collapser->names, buffer_terminated(&name))
				     : NULL,
		.dso = source->name ? NULL : function->key.dso,
		.kind = function->key.kind,
		.is_inlined = source->is_inlined,
		.marks = code_location(collapser->code, location)->marks,
	};

	if (collapser->with_lines && source->at.line) {
		label.file = source->at.file;
		label.line = source->at.line;
	}
	return table_number(&collapser->labels, label);
}

static uint32_t add_label_list(struct collapser *collapser, uint32_t location)
{
	struct sources sources = code_sources(collapser->code, location);
	struct numbers labels = { 0 };

	for (size_t i = sources.count; i--;)
		vector_push(&labels, label_of(collapser, location, &sources.items[i]));

	uint32_t list = pool_intern(&collapser->label_lists, labels.items,
				    labels.count * sizeof(*labels.items));
	struct buffer *text = vector_slot(&collapser->texts, list);
	bool is_new = !text->size;

	for (size_t i = 0; is_new && i < labels.count; i++)
		put_label(&collapser->labels.items[labels.items[i]].key, text);
	vector_free(&labels);
	return list;
}

static struct mapped_node descend(void *context, struct mapped_node at, uint32_t location)
{
	struct collapser *collapser = context;
	uint32_t *list = vector_slot(&collapser->lists_by_location, location);

	*list = *list ?: 1 + add_label_list(collapser, location);
	return (struct mapped_node){ .node = stack_tree_child(&collapser->tree, at.node,
							      *list - 1) };
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return (a->comm == b->comm ? 0 : strcmp(a->comm, b->comm)) ?: compare_u64(a->rank, b->rank);
}

static void put_lines(struct collapser *collapser, struct exporter *exporter,
		      const struct line *lines, size_t count)
{
	struct buffer *b = exporter->buffer;
	SCOPED(stack_path) path = { 0 };
	uint64_t period = 0;

	for (size_t i = 0; i < count && !exporter->out->failure; i++) {
		period += lines[i].period;
		if (i + 1 < count && !compare_lines(&lines[i], &lines[i + 1]))
			continue;

		struct frame_list lists = stack_tree_frames(&collapser->tree, &path, lines[i].node);

		buffer_folded_root(b, lines[i].comm);
		for (size_t at = lists.count; at--;)
			buffer_bytes(b, collapser->texts.items[lists.items[at]].data,
				     collapser->texts.items[lists.items[at]].size);
		buffer_u8(b, ' ');
		buffer_decimal(b, period, 0, 0);
		buffer_u8(b, '\n');
		export_drain(exporter);
		period = 0;
	}
}

static void collapser_free(struct collapser *collapser)
{
	pool_free(&collapser->names);
	table_free(&collapser->labels);
	pool_free(&collapser->label_lists);
	vector_each(text, &collapser->texts)
		buffer_free(text);
	vector_free(&collapser->texts);
	vector_free(&collapser->lists_by_location);
	stack_tree_free(&collapser->tree);
}

static void write_stacks(struct exporter *exporter, bool with_lines)
{
	const struct profile *profile = exporter->profile;
	SCOPED(collapser) collapser = { .code = profile_code(profile), .with_lines = with_lines };
	SCOPED(tree_mapper) mapper = { profile_tree(profile), descend, .context = &collapser };
	struct entries entries = profile_entries(profile);
	VECTOR(struct line) lines = { 0 };

	vector_each(entry, &entries) {
		const char *comm = profile_thread(profile, entry->key.thread)->comm;
		uint32_t node = tree_mapper_map(&mapper, EMPTY_STACK, entry->key.stack).node;

		if (entry->key.column == exporter->columns.items[0])
			vector_push(&lines, (struct line){ comm && *comm ? comm : UNKNOWN_NAME,
							   node, .period = entry->total.period });
	}

	SCOPED_FREE uint32_t *ranks = stack_tree_ranks(&collapser.tree);

	vector_each(line, &lines)
		line->rank = ranks[line->node];
	vector_sort(&lines, compare_lines);
	put_lines(&collapser, exporter, lines.items, lines.count);
	vector_free(&lines);
}

static void write_folded(struct exporter *exporter)
{
	write_stacks(exporter, false);
}

static void write_folded_lines(struct exporter *exporter)
{
	write_stacks(exporter, true);
}

const struct export_format folded_lines_format = {
	.name = "folded",
	.write = write_folded_lines,
	.detail = DETAIL_LINES,
	.has_one_event = true,
};

const struct export_format folded_format = {
	.name = "folded",
	.extensions = { ".folded", ".collapsed", ".txt" },
	.write = write_folded,
	.detail = DETAIL_INLINED,
	.has_one_event = true,
};
