// SPDX-License-Identifier: GPL-2.0-only
/* One page with its style, script and data inside. flamegraph/profile.js reads what this writes. */
#include "format/base/escape.h"
#include "format/io/path.h"
#include "util/export/export.h"
#include "util/export/sites.h"
#include "util/view/json.h"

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
	const struct profile_entry *entry;
	enum stop stop;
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
	struct sites sites;
	TABLE(struct successor) successors;
	VECTOR(uint32_t) successor_counts;
	struct site_path path, previous;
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
	const struct profile_entry *entry = line->entry;
	struct site_path path = page->previous, previous = page->path;
	struct buffer *b = page->exporter->buffer;
	size_t shared = 0;

	sites_expand(&page->sites, profile_stack(&page->exporter->profile, entry), &path);
	while (shared < path.count && shared < previous.count &&
	       path.items[shared] == previous.items[shared])
		shared++;
	put_number(b, export_event_number(page->exporter, entry->key.event));
	put_number(b, entry->key.thread);
	put_number(b, line->stop);
	put_number(b, entry->samples);
	/* Most periods are the event's mean. */
	const struct profile_total *total = &page->exporter->profile.totals.items[entry->key.event];
	bool is_usual = entry->period == entry->samples * (total->period / total->samples);

	put_number(b, is_usual ? 0 : entry->period + 1);
	put_number(b, shared);
	put_number(b, path.count - shared);
	for (size_t i = shared; i < path.count; i++)
		put_site(page, i ? path.items[i - 1] + 1 : 0, path.items[i]);
	page->nodes += path.count - shared;
	page->path = path;
	page->previous = previous;
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct line *a = left, *b = right;
	const struct page *page = context;
	const struct profile *profile = &page->exporter->profile;
	const char *a_comm = profile_thread(profile, a->entry)->comm;
	const char *b_comm = profile_thread(profile, b->entry)->comm;

	return (a_comm == b_comm ? 0 : strcmp(a_comm ?: "", b_comm ?: ""))
		       ?: compare_u64(a->stop, b->stop)
		       ?: sites_compare(&page->sites, profile_stack(profile, a->entry),
					profile_stack(profile, b->entry))
			  ?: (a->entry > b->entry) - (a->entry < b->entry);
}

static void put_stacks(struct page *page)
{
	struct exporter *exporter = page->exporter;
	VECTOR(struct line) lines = { 0 };

	vector_each(entry, &exporter->profile.entries) {
		enum stop stop = stack_stop(page->sites.symbolizer,
					    profile_stack(&exporter->profile, entry));

		vector_push(&lines,
			    (struct line){ entry, stop == STOP_NO_CALL_CHAIN ? STOP_ROOT : stop });
	}
	if (lines.count)
		qsort_r(lines.items, lines.count, sizeof(*lines.items), compare_lines, page);
	buffer_text(exporter->buffer, ",\n\"stacks\": \"");
	vector_each(line, &lines) {
		put_line(page, line);
		export_drain(exporter);
	}
	buffer_u8(exporter->buffer, '"');
	json_number(exporter->buffer, "stackCount", lines.count);
	json_number(exporter->buffer, "nodeCount", page->nodes);
	vector_free(&lines);
}

static void put_code(struct page *page, struct buffer *b)
{
	SCOPED(buffer) name = { 0 };

	buffer_text(b, ",\n\"labels\": [");
	vector_each(label, &page->sites.labels) {
		name.size = 0;
		label_name(label, &name);
		buffer_u8(b, '[');
		buffer_json(b, buffer_terminated(&name));
		buffer_printf(b, ",%u,%d], ",
			      pool_intern_string(&page->strings, label->key.dso ?: ""),
			      label_category(label));
	}
	json_end_list(b, ']');
	buffer_text(b, ",\n\"sites\": \"");
	vector_each(site, &page->sites.all) {
		put_number(b, site->key.label);
		put_number(b, pool_intern_string(&page->strings, site->key.file ?: ""));
		put_number(b, site->key.line);
	}
	buffer_text(b, "\",\n\"paths\": [");
	vector_each(path, &page->strings.entries) {
		buffer_json(b, path->bytes);
		buffer_text(b, ", ");
	}
	json_end_list(b, ']');
}

static void put_choices(const struct exporter *exporter, struct buffer *b)
{
	buffer_text(b, ",\n\"events\": [");
	vector_each(event, &exporter->events) {
		const struct profile_total *total =
			&exporter->profile.totals.items[(*event)->index];

		buffer_u8(b, '{');
		json_text(b, "name", (*event)->name);
		json_number(b, "usualPeriod", total->period / total->samples);
		buffer_printf(b, ", \"isClock\": %s}, ",
			      perf_event_is_clock(*event) ? "true" : "false");
	}
	json_end_list(b, ']');
	buffer_text(b, ",\n\"threads\": [");
	vector_each(thread, &exporter->profile.threads) {
		buffer_u8(b, '{');
		json_text(b, "comm", thread->key.comm ?: UNKNOWN_NAME);
		buffer_printf(b, ", \"pid\": %d, \"tid\": %d}, ", thread->key.pid, thread->key.tid);
	}
	json_end_list(b, ']');
}

static void put_vocabulary(struct buffer *b)
{
	buffer_text(b, ",\n\"stops\": [");
	for (size_t i = 0; i < STOP_COUNT; i++) {
		buffer_u8(b, '{');
		json_text(b, "cause", stop_kinds[i].cause);
		json_text(b, "remedy", stop_kinds[i].remedy);
		buffer_text(b, "}, ");
	}
	json_end_list(b, ']');
	buffer_text(b, ",\n\"categories\": [");
	for (size_t i = 0; i < CATEGORY_COUNT; i++)
		buffer_printf(b, "\"%s\", ", category_names[i]);
	json_end_list(b, ']');
}

static void put_data(struct exporter *exporter)
{
	struct session *session = exporter->tool.session;
	struct page page = { exporter, .sites = { &session->symbolizer, .with_places = true } };
	struct buffer *b = exporter->buffer;

	sites_fill(&page.sites, &exporter->profile);
	buffer_u8(b, '{');
	json_text(b, "title", path_name(session->file.name));
	json_number(b, "lost", perf_file_lost_samples(&session->file));
	put_vocabulary(b);
	put_choices(exporter, b);
	put_code(&page, b);
	put_stacks(&page);
	buffer_u8(b, '}');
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
	.has_lines = true,
};
