// SPDX-License-Identifier: GPL-2.0-only
/* One page with its style, script and data inside. flamegraph/profile.js reads what this writes. */
#include "format/base/escape.h"
#include "format/base/json.h"
#include "format/io/path.h"
#include "util/export/export.h"
#include "util/export/sites.h"

/* flamegraph/embed.mk tells make about these. */
#define EMBED(name, file)                                                                 \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"util/export/flamegraph/" file \
		"\"\n.byte 0\n.popsection\n.globl " #name "\n.hidden " #name);            \
	extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(flamegraph_html, "page.html");
EMBED(flamegraph_css, "page.css");
EMBED(flamegraph_profile_js, "profile.js");
EMBED(flamegraph_graph_js, "graph.js");
EMBED(flamegraph_page_js, "page.js");

/* Numbers are written low digit first, in characters that neither JSON nor HTML minds. */
#define BASE 31
#define FIRST_LAST_DIGIT '='
#define FIRST_OTHER_DIGIT ']'

struct line {
	const struct entry *entry;
	const char *comm;
	enum stop stop;
	uint32_t rank; /* of its stack */
};

/* A site has few successors, so each is spelled out once and after that given by its rank. */
struct successor {
	struct successor_key {
		uint32_t before; /* plus 1; 0 at the root */
		uint32_t site;
	} key;
	uint32_t rank; /* from 1 */
};

struct page {
	struct exporter *exporter;
	struct jsonw w;
	struct sites sites;
	TABLE(struct successor) successors;
	VECTOR(uint32_t) successor_counts;
	struct numbers path, previous;
	struct pool strings;
	uint64_t nodes;
};

static void put_number(struct buffer *b, uint64_t number)
{
	for (; number >= BASE; number /= BASE)
		buffer_u8(b, FIRST_OTHER_DIGIT + number % BASE);
	buffer_u8(b, FIRST_LAST_DIGIT + number);
}

static void put_site(struct page *page, uint32_t before, uint32_t site)
{
	struct successor *known =
		table_get(&page->successors, (struct successor_key){ before, site });

	put_number(page->exporter->buffer, known->rank);
	if (known->rank)
		return;
	known->rank = ++*vector_slot(&page->successor_counts, before);
	put_number(page->exporter->buffer, site);
}

/* Each stack is written as a change to the one before. */
static void put_line(struct page *page, const struct line *line)
{
	const struct entry *entry = line->entry;
	struct numbers path = page->previous, previous = page->path;
	struct buffer *b = page->exporter->buffer;
	size_t shared = 0;

	sites_expand(&page->sites, page->sites.node_by_stack[entry->key.stack], &path);
	while (shared < path.count && shared < previous.count &&
	       path.items[shared] == previous.items[shared])
		shared++;
	put_number(b, export_column_rank(page->exporter, entry->key.column));
	put_number(b, entry->key.thread);
	put_number(b, line->stop);
	put_number(b, entry->total.samples);
	/* Most periods are the event's mean. */
	const struct total *total =
		&profile_column(page->exporter->profile, entry->key.column)->total;
	bool is_usual =
		entry->total.period == entry->total.samples * (total->period / total->samples);

	put_number(b, is_usual ? 0 : entry->total.period + 1);
	put_number(b, shared);
	put_number(b, path.count - shared);
	for (size_t i = shared; i < path.count; i++)
		put_site(page, i ? path.items[i - 1] + 1 : 0, path.items[i]);
	page->nodes += path.count - shared;
	page->path = path;
	page->previous = previous;
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return (a->comm == b->comm ? 0 : strcmp(a->comm ?: "", b->comm ?: "")) ?: compare_u64(a->stop, b->stop) ?: compare_u64(a->rank, b->rank) ?: (a->entry > b->entry) - (a->entry < b->entry);
}

static void put_stacks(struct page *page)
{
	struct exporter *exporter = page->exporter;
	struct entries entries = profile_entries(exporter->profile);
	SCOPED_FREE uint32_t *ranks = stack_tree_ranks(&page->sites.tree);
	VECTOR(struct line) lines = { 0 };

	vector_each(entry, &entries) {
		const struct entry_key *key = &entry->key;

		vector_push(&lines,
			    (struct line){ entry,
					   profile_thread(exporter->profile, key->thread)->comm,
					   stop_is_cut(key->stop) ? key->stop : STOP_ROOT,
					   ranks[page->sites.node_by_stack[key->stack]] });
	}
	vector_sort(&lines, compare_lines);
	buffer_u8(jsonw_value(&page->w, "stacks"), '"');
	vector_each(line, &lines) {
		put_line(page, line);
		export_drain(exporter);
	}
	buffer_u8(exporter->buffer, '"');
	jsonw_number(&page->w, "stackCount", lines.count);
	jsonw_number(&page->w, "nodeCount", page->nodes);
	vector_free(&lines);
}

static void put_code(struct page *page, struct jsonw *w)
{
	SCOPED(buffer) name = { 0 };

	jsonw_list(w, "labels");
	vector_each(label, &page->sites.labels) {
		name.size = 0;
		label_name(label, &name);
		jsonw_list(w, NULL);
		jsonw_text(w, NULL, buffer_terminated(&name));
		jsonw_number(w, NULL, pool_intern_string(&page->strings, label->key.dso ?: ""));
		jsonw_number(w, NULL, label_hue(label));
		jsonw_end_list(w);
	}
	jsonw_end_list(w);
	buffer_u8(jsonw_value(w, "sites"), '"');
	vector_each(site, &page->sites.all) {
		put_number(w->out, site->key.label);
		put_number(w->out, pool_intern_string(&page->strings, site->key.file ?: ""));
		put_number(w->out, site->key.line);
	}
	buffer_u8(w->out, '"');
	jsonw_list(w, "paths");
	vector_each(path, &page->strings.entries)
		jsonw_text(w, NULL, path->bytes);
	jsonw_end_list(w);
}

static void put_choices(const struct exporter *exporter, struct jsonw *w)
{
	jsonw_list(w, "events");
	vector_each(number, &exporter->columns) {
		const struct column *column = profile_column(exporter->profile, *number);

		jsonw_object(w, NULL);
		jsonw_text(w, "name", column->name);
		jsonw_number(w, "usualPeriod", column->total.period / column->total.samples);
		jsonw_bool(w, "isClock", column->is_time);
		jsonw_end_object(w);
	}
	jsonw_end_list(w);
	jsonw_list(w, "threads");
	for (size_t i = 0; i < profile_thread_count(exporter->profile); i++) {
		const struct profile_thread *thread = profile_thread(exporter->profile, i);

		jsonw_object(w, NULL);
		jsonw_text(w, "comm", thread->comm ?: UNKNOWN_NAME);
		jsonw_signed(w, "pid", thread->pid);
		jsonw_signed(w, "tid", thread->tid);
		jsonw_end_object(w);
	}
	jsonw_end_list(w);
}

static void put_vocabulary(struct jsonw *w)
{
	jsonw_list(w, "stops");
	for (size_t i = 0; i < STOP_COUNT; i++) {
		jsonw_object(w, NULL);
		jsonw_text(w, "cause", stop_reasons[i].cause);
		jsonw_text(w, "remedy", stop_reasons[i].remedy);
		jsonw_end_object(w);
	}
	jsonw_end_list(w);
	jsonw_list(w, "categories");
	for (size_t i = 0; i < HUE_COUNT; i++)
		jsonw_text(w, NULL, hue_names[i]);
	jsonw_end_list(w);
}

static void put_data(struct exporter *exporter)
{
	const struct provenance *provenance = profile_provenance(exporter->profile);
	struct page page = { exporter,
			     { exporter->buffer, .is_compact = true },
			     .sites = sites_of(exporter->profile, true) };
	struct jsonw *w = &page.w;

	jsonw_object(w, NULL);
	jsonw_text(w, "title", path_name(provenance->name));
	jsonw_number(w, "lost", provenance->lost);
	put_vocabulary(w);
	put_choices(exporter, w);
	put_code(&page, w);
	put_stacks(&page);
	jsonw_end_object(w);
	sites_free(&page.sites);
	table_free(&page.successors);
	vector_free(&page.successor_counts);
	vector_free(&page.path);
	vector_free(&page.previous);
	pool_free(&page.strings);
}

/* Copies the template up to a mark, and returns what follows that. */
static const char *copy_until(struct buffer *b, const char *template, const char *mark)
{
	const char *end = strstr(template, mark);

	buffer_bytes(b, template, end - template);
	return end + strlen(mark);
}

static void write_flamegraph(struct exporter *exporter)
{
	struct buffer *b = exporter->buffer;
	const char *rest = copy_until(b, flamegraph_html, "@STYLE@");

	buffer_text(b, flamegraph_css);
	rest = copy_until(b, rest, "@DATA@");
	put_data(exporter);
	rest = copy_until(b, rest, "@SCRIPT@");
	buffer_text(b, flamegraph_profile_js);
	buffer_text(b, flamegraph_graph_js);
	buffer_text(b, flamegraph_page_js);
	buffer_text(b, rest);
}

const struct export_format flamegraph_format = {
	.name = "flamegraph",
	.extensions = { ".html", ".htm" },
	.write = write_flamegraph,
	.detail = DETAIL_LINES,
};
