// SPDX-License-Identifier: GPL-2.0-only
/* A profile as a page. Its functions are report's rows, so that both give the same figures. */
#include "cmd/export/export.h"
#include "cmd/export/flamegraph_page.h"
#include "format/io/path.h"
#include "util/analysis/query/projection.h"
#include "util/model/stack/category.h"
#include "util/model/stack/labels.h"
#include "util/symbols/naming/owner.h"

#define NS_PER_MICROSECOND 1000
#define SITE_OWNERS (SITE_OWN | SITE_PACKAGE)

/* The rows of one sort key, as the page's functions. */
struct naming {
	struct projection *projection;
	struct numbers functions; /* by frame, plus 1 */
	bool is_func;
};

/* Where a location's sites are in `all_sites`, outermost first. */
struct site_range {
	uint32_t start, count;
	uint16_t owners; /* SITE_OWN and SITE_PACKAGE, if any of the sites has them */
	bool is_interpreted_frame;
};

/* All that an entry has beside its stack. */
struct context {
	struct entry_key key;
	uint32_t node; /* of its thread's name, or of its cut; 0 until it is known */
};

struct builder {
	struct page page;
	const struct exporter *exporter;
	const struct profile *profile;
	const struct code *code;
	struct naming by_func, by_sym;
	VECTOR(struct site_range) site_ranges; /* by location */
	struct numbers all_sites;
	TABLE(struct context) contexts;
	struct buffer name;
};

static uint32_t function_of(struct builder *builder, struct naming *naming, uint32_t number,
			    const struct source *source, const struct function *holder)
{
	uint32_t *known = vector_slot(&naming->functions, number);

	if (!*known) {
		struct projected frame = projection_get(naming->projection, number);

		builder->name.size = 0;
		projected_put_name(builder->code, &frame, naming->is_func, &builder->name);

		struct page_function function = {
			.name = buffer_terminated(&builder->name),
			.home = code_definition(builder->code, source->definition)->at,
			.object = holder->key.dso,
		};

		*known = 1 + page_add_function(&builder->page, &function);
	}
	return *known - 1;
}

static enum hue hue_of(const struct function *holder, const struct source *source)
{
	if (holder->key.kind == CODE_KERNEL)
		return HUE_KERNEL;
	if (!source->name || function_is_missing_caller(holder))
		return HUE_UNKNOWN;
	if (holder->key.kind == CODE_JIT)
		return HUE_JIT + holder->tier;
	return source->is_inlined ? HUE_INLINED : HUE_NATIVE;
}

/* These are the rules of util/analysis/filter/own.c, for the page's switch. */
static uint32_t owner_flags(const struct code *code, const struct function *holder,
			    const struct source *source)
{
	if (holder->key.why_unnamed == UNNAMED_NATIVE_CALLER)
		return SITE_UNKNOWN;
	if (function_is_unidentified(holder))
		return SITE_UNKNOWN | SITE_OWN;

	enum owner owner = source_owner(code, holder, source);

	return owner == OWNER_USER ? SITE_OWN : owner == OWNER_PACKAGE ? SITE_PACKAGE : 0;
}

static void add_sites(struct builder *builder, uint32_t location, struct site_range *site_range)
{
	const struct function *holder = code_function_at(builder->code, location);
	struct source bare = code_holder(builder->code, location);
	struct sources sources = code_sources(builder->code, location);
	struct frame_list funcs = projection_of_location(builder->by_func.projection, location);
	struct frame_list syms = projection_of_location(builder->by_sym.projection, location);
	unsigned marks = code_location(builder->code, location)->marks;
	uint32_t flags = (marks & MARK_JOINED ? SITE_JOINED : 0) |
			 (marks & MARK_INFERRED ? SITE_INFERRED : 0) |
			 (holder->role == ROLE_PROGRAM	    ? SITE_PROGRAM
			  : function_may_be_program(holder) ? SITE_UNNAMED_PROGRAM
							    : 0);

	site_range->is_interpreted_frame = function_is_interpreted_frame(holder);
	for (size_t i = funcs.count; i--;) {
		const struct source *source = sources.count ? &sources.items[i] : &bare;
		struct page_site site = {
			.file = page_string(&builder->page, source->at.file),
			.line = source->at.line,
			.hue = hue_of(holder, source),
			.flags = flags | (source->is_inlined ? SITE_INLINED : 0) |
				 owner_flags(builder->code, holder, source),
		};

		site_range->owners |= site.flags & SITE_OWNERS;

		site.func = function_of(builder, &builder->by_func, funcs.items[i], source, holder);
		site.sym = function_of(builder, &builder->by_sym, syms.items[i], source, holder);
		vector_push(&builder->all_sites, page_site(&builder->page, site));
	}
}

/* The `state` of a node. Each set of owners has SITE_OWN, SITE_PACKAGE, both or neither. */
union callers_state {
	struct {
		uint16_t owners; /* of the node's location */
		/* The owners that no location has had since the last interpreted frame, if any. */
		uint16_t absent;
	};
	uint32_t packed;
};

/* Adds the one site of a location below `parent`, with these owners in place of its own. */
static uint32_t add_with_owners(struct builder *builder, uint32_t parent,
				const struct site_range *range, uint32_t owners)
{
	struct page *page = &builder->page;
	struct page_site site = page->sites.items[builder->all_sites.items[range->start]].key;

	site.flags = (site.flags & ~SITE_OWNERS) | owners;
	return stack_tree_child(&page->tree, parent, page_site(page, site));
}

static struct mapped_node descend(void *context, struct mapped_node at, uint32_t location)
{
	struct builder *builder = context;
	struct site_range *site_range = vector_slot(&builder->site_ranges, location);
	union callers_state state = { .packed = at.state };

	if (unlikely(!site_range->count)) {
		site_range->start = builder->all_sites.count;
		add_sites(builder, location, site_range);
		site_range->count = builder->all_sites.count - site_range->start;
	}
	if (unlikely(site_range->is_interpreted_frame)) {
		/* Where only hidden code parts two interpreted frames, the second is hidden too. */
		at.node =
			add_with_owners(builder, at.node, site_range, SITE_OWNERS & ~state.absent);
		state.owners = SITE_OWN;
		state.absent = SITE_OWNERS;
		return (struct mapped_node){ at.node, state.packed };
	}
	if (unlikely(state.owners && code_location_flags(builder->code)[location].fills_gap) &&
	    code_function_at(builder->code, location)->key.why_unnamed == UNNAMED_NATIVE_CALLER) {
		/* What a native function has called directly has that function's owner. */
		at.node = add_with_owners(builder, at.node, site_range, state.owners);
	} else {
		state.owners = site_range->owners;
		for (size_t i = 0; i < site_range->count; i++)
			at.node = stack_tree_child(&builder->page.tree, at.node,
						   builder->all_sites.items[site_range->start + i]);
	}
	state.absent &= ~state.owners;
	return (struct mapped_node){ at.node, state.packed };
}

static uint32_t heading_of(struct builder *builder, const struct entry_key *key)
{
	const char *comm = profile_thread(builder->profile, key->thread)->comm;

	return page_heading(&builder->page, comm, key->stop, key->blamed);
}

static void add_entries(struct builder *builder)
{
	struct entries entries = profile_entries(builder->profile);
	SCOPED(tree_mapper) mapper = { profile_tree(builder->profile), descend,
				       .context = builder };

	vector_each(entry, &entries) {
		struct entry_key key = entry->key;

		key.stack = key.tier = 0;

		struct context *context = table_get(&builder->contexts, key);

		context->node = context->node ?: heading_of(builder, &key);
		page_add_entry(&builder->page,
			       tree_mapper_map(&mapper, context->node, entry->key.stack).node,
			       context - builder->contexts.items, entry->total);
	}
}

/* A pprof file has no sample times, and a recording may lack them for an event. */
static bool has_all_times(const struct profile *profile)
{
	struct moments moments = profile_timeline(profile);
	uint64_t timed = 0, samples = 0;

	vector_each(moment, &moments)
		timed += moment->time && moment->time >= profile_provenance(profile)->first_time;
	for (size_t i = 0; i < profile_column_count(profile); i++)
		samples += profile_column(profile, i)->total.samples;
	return timed == moments.count && timed == samples;
}

static void add_moments(struct builder *builder)
{
	struct moments moments = profile_timeline(builder->profile);
	uint64_t start = profile_provenance(builder->profile)->first_time / NS_PER_MICROSECOND;

	uint64_t origin = profile_provenance(builder->profile)->start_time / NS_PER_MICROSECOND;

	jsonw_number(&builder->page.head, "start", start);
	jsonw_number(&builder->page.head, "skipped", origin && origin < start ? start - origin : 0);
	vector_each(moment, &moments)
		page_add_moment(&builder->page,
				(struct moment){ moment->time / NS_PER_MICROSECOND - start,
						 moment->period, moment->entry });
}

static void put_context(struct builder *builder, const struct entry_key *key, struct jsonw *w)
{
	const struct profile_thread *thread = profile_thread(builder->profile, key->thread);
	struct cursor labels = profile_labels(builder->profile, key->labels);

	jsonw_object(w, NULL);
	jsonw_number(w, "column", export_column_rank(builder->exporter, key->column));
	jsonw_text(w, "comm", thread->comm ?: UNKNOWN_NAME);
	jsonw_signed(w, "pid", thread->pid);
	jsonw_signed(w, "tid", thread->tid);
	jsonw_text(w, "category", category_names[key->category]);
	page_put_stop(&builder->page, key->stop, key->blamed);
	jsonw_bool(w, "isJoined", key->is_joined);
	jsonw_list(w, "labels");
	for (const char *name, *value; labels_next(&labels, &name, &value);) {
		jsonw_list(w, NULL);
		jsonw_text(w, NULL, name);
		jsonw_text(w, NULL, value);
		jsonw_end_list(w);
	}
	jsonw_end_list(w);
	jsonw_end_object(w);
}

static void put_snippets(struct page *page, const struct snippets *snippets, struct jsonw *w)
{
	jsonw_list(w, "source");
	vector_each(snippet, &snippets->lines) {
		jsonw_list(w, NULL);
		jsonw_number(w, NULL, page_string(page, snippet->key.file));
		jsonw_number(w, NULL, snippet->key.line);
		jsonw_text(w, NULL, snippet->text);
		jsonw_end_list(w);
	}
	jsonw_end_list(w);
	jsonw_list(w, "newerFiles");
	vector_each(file, &snippets->newer_files)
		jsonw_text(w, NULL, *file);
	jsonw_end_list(w);
}

static void put_head(struct builder *builder, struct jsonw *w)
{
	const struct provenance *provenance = profile_provenance(builder->profile);

	jsonw_number(w, "lost", provenance->lost);
	jsonw_text(w, "filters", builder->exporter->filters);
	jsonw_bool(w, "lacksInlined", provenance->lacks_inlined);
	jsonw_list(w, "columns");
	vector_each(number, &builder->exporter->columns)
		page_put_column(&builder->page, profile_column(builder->profile, *number));
	jsonw_end_list(w);
	jsonw_list(w, "contexts");
	vector_each(context, &builder->contexts)
		put_context(builder, &context->key, w);
	jsonw_end_list(w);
	if (builder->exporter->snippets)
		put_snippets(&builder->page, builder->exporter->snippets, w);
}

static void builder_free(struct builder *builder)
{
	page_free(&builder->page);
	projection_free(builder->by_func.projection);
	projection_free(builder->by_sym.projection);
	vector_free(&builder->by_func.functions);
	vector_free(&builder->by_sym.functions);
	vector_free(&builder->site_ranges);
	vector_free(&builder->all_sites);
	table_free(&builder->contexts);
	buffer_free(&builder->name);
}

static void write_flamegraph(struct exporter *exporter)
{
	const struct code *code = profile_code(exporter->profile);
	SCOPED(builder) builder = {
		.exporter = exporter,
		.profile = exporter->profile,
		.code = code,
		.by_func = { .projection = projection_by(code, "func"), .is_func = true },
		.by_sym = { .projection = projection_by(code, "sym") },
	};

	page_begin(&builder.page, path_name(profile_provenance(builder.profile)->name));
	add_entries(&builder);
	if (has_all_times(builder.profile))
		add_moments(&builder);
	put_head(&builder, &builder.page.head);
	page_write(&builder.page, exporter->buffer);
}

const struct export_format flamegraph_format = {
	.name = "flamegraph",
	.extensions = { ".html", ".htm" },
	.write = write_flamegraph,
	.detail = DETAIL_LINES,
	.has_menus = true,
	.has_source = true,
};
