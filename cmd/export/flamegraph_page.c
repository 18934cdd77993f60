// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/export/flamegraph_page.h"

#include <resolv.h>

#include "format/io/gzip.h"
#include "format/io/path.h"

/* Higher levels save a tenth, and take longer than all the rest of the page. */
#define GZIP_LEVEL 1

/* flamegraph/embed.mk tells make that this file depends on the embedded files. */
#define INCLUDE(file) ".incbin \"cmd/export/flamegraph/" file "\"\n"
#define EMBED(name, files)                                                                       \
	__asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection\n.globl " #name \
		"\n.hidden " #name);                                                             \
	extern const char(name)[] __attribute__((visibility("hidden")))

// clang-format off
EMBED(flamegraph_html, INCLUDE("page.html"));
EMBED(flamegraph_style, INCLUDE("page.css"));
EMBED(flamegraph_script,
      INCLUDE("data.js") INCLUDE("state.js") INCLUDE("weights.js") INCLUDE("shape.js")
      INCLUDE("boxes.js") INCLUDE("view.js") INCLUDE("words.js") INCLUDE("colours.js")
      INCLUDE("facts.js") INCLUDE("graph.js") INCLUDE("strip.js") INCLUDE("table.js")
      INCLUDE("details.js") INCLUDE("controls.js") INCLUDE("steering.js") INCLUDE("page.js"));
// clang-format on

static const char *const hue_names[HUE_COUNT] = {
	[HUE_NATIVE] = "native",
	[HUE_INLINED] = "inlined",
	[HUE_KERNEL] = "kernel",
	[HUE_UNKNOWN] = "unnamed",
	[HUE_JIT + TIER_UNKNOWN] = "JIT",
	[HUE_JIT + TIER_INTERPRETED] = "interpreted",
	[HUE_JIT + TIER_BASELINE] = "baseline",
	[HUE_JIT + TIER_MIDDLE] = "mid-tier",
	[HUE_JIT + TIER_OPTIMIZED] = "optimized",
};

void page_begin(struct page *page, const char *title)
{
	page->head = (struct jsonw){ &page->head_text, .is_compact = true };
	vector_slot(&page->tree.nodes, EMPTY_STACK);
	page_string(page, NULL);
	jsonw_object(&page->head, NULL);
	jsonw_text(&page->head, "title", title);
}

void page_free(struct page *page)
{
	buffer_free(&page->head_text);
	buffer_free(&page->functions);
	buffer_free(&page->entries);
	buffer_free(&page->moments);
	pool_free(&page->strings);
	table_free(&page->sites);
	table_free(&page->headings);
	stack_tree_free(&page->tree);
}

uint32_t page_string(struct page *page, const char *text)
{
	return pool_intern_string(&page->strings, text ?: "");
}

uint32_t page_add_function(struct page *page, const struct page_function *function)
{
	buffer_uleb(&page->functions, page_string(page, function->name));
	buffer_uleb(&page->functions, page_string(page, function->home.file));
	buffer_uleb(&page->functions, function->home.line);
	buffer_uleb(&page->functions, function->home.column);
	buffer_uleb(&page->functions, page_string(page, function->object));
	buffer_uleb(&page->functions, page_string(page, function->remedy));
	return page->function_count++;
}

uint32_t page_site(struct page *page, struct page_site site)
{
	return table_number(&page->sites, site);
}

static uint32_t heading_below(struct page *page, uint32_t parent,
			      const struct page_function *function, uint32_t flags)
{
	struct heading_key key = { page_string(page, function->name),
				   page_string(page, function->object), flags };
	struct page_heading *heading = table_get(&page->headings, key);

	if (!heading->site) {
		uint32_t number = page_add_function(page, function);

		heading->site =
			1 + page_site(page, (struct page_site){ number, number, .flags = flags });
	}
	return stack_tree_child(&page->tree, parent, heading->site - 1);
}

uint32_t page_heading(struct page *page, const char *comm, enum stop stop, const char *blamed)
{
	struct page_function thread = { .name = comm ?: UNKNOWN_NAME };
	uint32_t node = heading_below(page, EMPTY_STACK, &thread, SITE_THREAD);
	SCOPED(buffer) name = { 0 };

	if (!stop_is_cut(stop))
		return node;
	buffer_printf(&name, "cut%s%s: %s", blamed ? " in " : "", blamed ? short_path(blamed) : "",
		      stop_reasons[stop].cause);

	struct page_function cut = { buffer_terminated(&name), .object = blamed,
				     .remedy = stop_reasons[stop].remedy };

	return heading_below(page, node, &cut, SITE_CUT);
}

void page_put_column(struct page *page, const struct column *column)
{
	jsonw_object(&page->head, NULL);
	jsonw_text(&page->head, "name", column->name);
	jsonw_text(&page->head, "unit", column_unit(column));
	jsonw_end_object(&page->head);
}

void page_put_stop(struct page *page, enum stop stop, const char *blamed)
{
	SCOPED_FREE char *cause =
		must_format("%s%s%s", stop_reasons[stop].cause, blamed ? ", in " : "",
			    blamed ? short_path(blamed) : "");

	jsonw_text(&page->head, "cause", stop == STOP_ROOT ? NULL : cause);
	jsonw_text(&page->head, "remedy", stop == STOP_ROOT ? NULL : stop_reasons[stop].remedy);
	jsonw_bool(&page->head, "hasCallChain", stop != STOP_NO_CALL_CHAIN);
	jsonw_bool(&page->head, "isUnstated", stop == STOP_UNSTATED);
}

/* Encodes a difference as twice its size, plus 1 if it is negative. */
static void put_change(struct buffer *b, uint64_t from, uint64_t to)
{
	buffer_uleb(b, to >= from ? 2 * (to - from) : 2 * (from - to) + 1);
}

void page_add_entry(struct page *page, uint32_t node, uint32_t context, struct total total)
{
	put_change(&page->entries, page->last_node, node);
	buffer_uleb(&page->entries, context);
	buffer_uleb(&page->entries, total.samples);
	buffer_uleb(&page->entries, total.period);
	page->last_node = node;
	page->entry_count++;
}

void page_add_moment(struct page *page, struct moment moment)
{
	put_change(&page->moments, page->last_moment.time, moment.time);
	put_change(&page->moments, page->last_moment.period, moment.period);
	put_change(&page->moments, page->last_moment.entry, moment.entry);
	page->last_moment = moment;
	page->moment_count++;
}

static void end_head(struct page *page)
{
	struct jsonw *w = &page->head;

	jsonw_list(w, "hues");
	for (size_t i = 0; i < HUE_COUNT; i++)
		jsonw_text(w, NULL, hue_names[i]);
	jsonw_end_list(w);
	jsonw_list(w, "strings");
	vector_each(string, &page->strings.entries)
		jsonw_text(w, NULL, string->bytes);
	jsonw_end_list(w);
	jsonw_number(w, "functionCount", page->function_count);
	jsonw_number(w, "siteCount", page->sites.count);
	jsonw_number(w, "nodeCount", page->tree.nodes.count);
	jsonw_number(w, "entryCount", page->entry_count);
	jsonw_number(w, "momentCount", page->moment_count);
	jsonw_end_line(w);
}

static void put_sites(const struct page *page, struct buffer *b)
{
	vector_each(site, &page->sites) {
		buffer_uleb(b, site->key.func);
		buffer_uleb(b, site->key.sym);
		buffer_uleb(b, site->key.file);
		buffer_uleb(b, site->key.line);
		buffer_uleb(b, site->key.hue);
		buffer_uleb(b, site->key.flags);
	}
}

/*
 * Most nodes are the child of the node before, so nodes are written in chains: the distance back to
 * the first node's parent, the length, and the sites. A site is written as 0 if it also followed
 * its parent's site the last time.
 */
static void put_tree(const struct page *page, struct buffer *b)
{
	const struct stack_node *nodes = page->tree.nodes.items;
	SCOPED_FREE uint32_t *followers = must_calloc(page->sites.count + 1, sizeof(*followers));

	for (size_t node = EMPTY_STACK + 1, end; node < page->tree.nodes.count;) {
		for (end = node + 1; end < page->tree.nodes.count && nodes[end].parent == end - 1;)
			end++;
		buffer_uleb(b, node - nodes[node].parent);
		buffer_uleb(b, end - node);
		for (; node < end; node++) {
			uint32_t *follower = &followers[nodes[nodes[node].parent].frame];
			uint32_t site = nodes[node].frame;

			buffer_uleb(b, site == *follower ? 0 : site + 1);
			*follower = site;
		}
	}
}

/* In base64 no name can be taken for markup. */
static void put_packed(struct buffer *out, const struct buffer *plain)
{
	SCOPED(buffer) packed = { 0 };

	buffer_gzip(&packed, plain->data, plain->size, GZIP_LEVEL);

	size_t room = (packed.size + 2) / 3 * 4 + 1;

	b64_ntop(packed.data, packed.size, (char *)buffer_extend(out, room), room);
	out->size--; /* the NUL */
}

/* A line of JSON, and then numbers in LEB128. */
static void put_data(struct page *page, struct buffer *out)
{
	struct buffer *data = &page->head_text;

	end_head(page);
	buffer_bytes(data, page->functions.data, page->functions.size);
	put_sites(page, data);
	put_tree(page, data);
	buffer_bytes(data, page->entries.data, page->entries.size);
	buffer_bytes(data, page->moments.data, page->moments.size);
	put_packed(out, data);
}

/* Copies the template up to a mark, and returns what follows that. */
static const char *copy_until(struct buffer *b, const char *template, const char *mark)
{
	const char *end = strstr(template, mark);

	buffer_bytes(b, template, end - template);
	return end + strlen(mark);
}

void page_write(struct page *page, struct buffer *out)
{
	const char *rest = copy_until(out, flamegraph_html, "@STYLE@");

	buffer_text(out, flamegraph_style);
	rest = copy_until(out, rest, "@DATA@");
	put_data(page, out);
	rest = copy_until(out, rest, "@SCRIPT@");
	buffer_text(out, flamegraph_script);
	buffer_text(out, rest);
}
