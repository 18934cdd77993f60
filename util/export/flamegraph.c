// SPDX-License-Identifier: GPL-2.0-only
/* A profile as a page. Its functions are report's rows, so that both give the same figures. */
#include "format/io/path.h"
#include "util/export/export.h"
#include "util/export/flamegraph_page.h"
#include "util/query/spots.h"
#include "util/stack/category.h"
#include "util/stack/labels.h"

#define NS_PER_MICROSECOND 1000

/* The rows of one sort key, as the page's functions. */
struct naming {
	struct spots *spots;
	struct numbers functions; /* by spot, plus 1 */
	bool is_func;
};

/* Where a location's sites are in `all_sites`, outermost first. */
struct run {
	uint32_t start, count;
};

/* A thread's last stack. Its next one mostly begins alike, and need not be looked up that far. */
struct trail {
	struct frame_list stack;
	struct numbers nodes; /* the one below the stack, and then one for each frame */
};

/* All that an entry has beside its stack. */
struct context {
	struct entry_key key;
	uint32_t node; /* of its thread's name, or of its cut; 0 until it is known */
};

struct filler {
	struct page page;
	const struct exporter *exporter;
	const struct profile *profile;
	const struct code *code;
	struct naming by_func, by_sym;
	VECTOR(struct run) runs; /* by location */
	struct numbers all_sites;
	VECTOR(struct trail) trails; /* by thread */
	TABLE(struct context) contexts;
	struct buffer name;
};

static struct naming naming_by(const struct code *code, enum sort_kind kind)
{
	struct sort_keys keys = { { { .kind = kind } }, .count = 1 };

	return (struct naming){ spots_new(code, &keys), .is_func = kind == SORT_FUNC };
}

static uint32_t function_of(struct filler *filler, struct naming *naming, uint32_t spot_number,
			    const struct source *source, const struct function *holder)
{
	uint32_t *known = vector_slot(&naming->functions, spot_number);

	if (!*known) {
		struct spot spot = spots_get(naming->spots, spot_number);

		filler->name.size = 0;
		spot_put_name(filler->code, &spot, naming->is_func, &filler->name);

		struct page_function function = {
			.name = buffer_terminated(&filler->name),
			.home = code_definition(filler->code, source->definition)->at,
			.object = holder->key.dso,
		};

		*known = 1 + page_add_function(&filler->page, &function);
	}
	return *known - 1;
}

static enum hue hue_of(const struct function *holder, const struct source *source)
{
	if (holder->key.kind == CODE_KERNEL)
		return HUE_KERNEL;
	if (!source->name)
		return HUE_UNKNOWN;
	if (holder->key.kind == CODE_JIT)
		return HUE_JIT + holder->tier;
	return source->is_inlined ? HUE_INLINED : HUE_NATIVE;
}

static void add_sites(struct filler *filler, uint32_t location)
{
	const struct function *holder = code_function_at(filler->code, location);
	struct source bare = code_holder(filler->code, location);
	struct sources sources = code_sources(filler->code, location);
	struct frame_list funcs = spots_of_all(filler->by_func.spots, location);
	struct frame_list syms = spots_of_all(filler->by_sym.spots, location);
	uint32_t flags = (code_location(filler->code, location)->is_joined ? SITE_JOINED : 0) |
			 (holder->role == ROLE_PROGRAM ? SITE_PROGRAM : 0);

	for (size_t i = funcs.count; i--;) {
		const struct source *source = sources.count ? &sources.items[i] : &bare;
		struct page_site site = {
			.file = page_string(&filler->page, source->at.file),
			.line = source->at.line,
			.hue = hue_of(holder, source),
			.flags = flags | (source->is_inlined ? SITE_INLINED : 0),
		};

		site.func = function_of(filler, &filler->by_func, funcs.items[i], source, holder);
		site.sym = function_of(filler, &filler->by_sym, syms.items[i], source, holder);
		vector_push(&filler->all_sites, page_site(&filler->page, site));
	}
}

static uint32_t descend(struct filler *filler, uint32_t node, uint32_t location)
{
	struct run *run = vector_slot(&filler->runs, location);

	if (unlikely(!run->count)) {
		run->start = filler->all_sites.count;
		add_sites(filler, location);
		run->count = filler->all_sites.count - run->start;
	}
	for (size_t i = run->start; i < run->start + run->count; i++)
		node = stack_tree_child(&filler->page.tree, node, filler->all_sites.items[i]);
	return node;
}

static uint32_t add_stack(struct filler *filler, const struct entry_key *key, uint32_t node)
{
	struct trail *trail = vector_slot(&filler->trails, key->thread);
	struct frame_list stack = profile_stack(filler->profile, key->stack), last = trail->stack;
	size_t most = *vector_slot(&trail->nodes, 0) == node ? min_u64(stack.count, last.count) : 0;
	size_t depth = 0;

	while (depth < most &&
	       stack.items[stack.count - 1 - depth] == last.items[last.count - 1 - depth])
		depth++;
	vector_slot(&trail->nodes, stack.count);
	trail->stack = stack;
	trail->nodes.items[0] = node;
	for (uint32_t *nodes = trail->nodes.items; depth < stack.count; depth++)
		nodes[depth + 1] =
			descend(filler, nodes[depth], stack.items[stack.count - 1 - depth]);
	return trail->nodes.items[stack.count];
}

static uint32_t heading_of(struct filler *filler, const struct entry_key *key)
{
	const char *comm = profile_thread(filler->profile, key->thread)->comm;

	return page_heading(&filler->page, comm, key->stop, key->blamed);
}

static void add_entries(struct filler *filler)
{
	struct entries entries = profile_entries(filler->profile);

	vector_each(entry, &entries) {
		struct entry_key key = entry->key;

		if (entries.items + entries.count - entry > STACKS_AHEAD)
			profile_fetch_stack(filler->profile, entry[STACKS_AHEAD].key.stack);
		key.stack = key.tier = 0;

		struct context *context = table_get(&filler->contexts, key);

		context->node = context->node ?: heading_of(filler, &key);
		page_add_entry(&filler->page, add_stack(filler, &entry->key, context->node),
			       context - filler->contexts.items, entry->total);
	}
}

/* A pprof file has none, and a recording may lack them for an event. */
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

static void add_moments(struct filler *filler)
{
	struct moments moments = profile_timeline(filler->profile);
	uint64_t start = profile_provenance(filler->profile)->first_time / NS_PER_MICROSECOND;

	jsonw_number(&filler->page.head, "start", start);
	vector_each(moment, &moments)
		page_add_moment(&filler->page,
				(struct moment){ moment->time / NS_PER_MICROSECOND - start,
						 moment->period, moment->entry });
}

static void put_context(struct filler *filler, const struct entry_key *key, struct jsonw *w)
{
	const struct profile_thread *thread = profile_thread(filler->profile, key->thread);
	struct cursor labels = profile_labels(filler->profile, key->labels);

	jsonw_object(w, NULL);
	jsonw_number(w, "column", export_column_rank(filler->exporter, key->column));
	jsonw_text(w, "comm", thread->comm ?: UNKNOWN_NAME);
	jsonw_signed(w, "pid", thread->pid);
	jsonw_signed(w, "tid", thread->tid);
	jsonw_text(w, "category", category_names[key->category]);
	page_put_stop(&filler->page, key->stop);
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

static void put_excerpts(struct page *page, const struct excerpts *excerpts, struct jsonw *w)
{
	jsonw_list(w, "source");
	vector_each(excerpt, &excerpts->lines) {
		jsonw_list(w, NULL);
		jsonw_number(w, NULL, page_string(page, excerpt->key.file));
		jsonw_number(w, NULL, excerpt->key.line);
		jsonw_text(w, NULL, excerpt->text);
		jsonw_end_list(w);
	}
	jsonw_end_list(w);
	jsonw_list(w, "newerFiles");
	vector_each(file, &excerpts->newer_files)
		jsonw_text(w, NULL, *file);
	jsonw_end_list(w);
}

static void put_head(struct filler *filler, struct jsonw *w)
{
	const struct provenance *provenance = profile_provenance(filler->profile);

	jsonw_number(w, "lost", provenance->lost);
	jsonw_bool(w, "lacksInlined", provenance->lacks_inlined);
	jsonw_list(w, "columns");
	vector_each(number, &filler->exporter->columns)
		page_put_column(&filler->page, profile_column(filler->profile, *number));
	jsonw_end_list(w);
	jsonw_list(w, "contexts");
	vector_each(context, &filler->contexts)
		put_context(filler, &context->key, w);
	jsonw_end_list(w);
	if (filler->exporter->excerpts)
		put_excerpts(&filler->page, filler->exporter->excerpts, w);
}

static void filler_free(struct filler *filler)
{
	page_free(&filler->page);
	spots_free(filler->by_func.spots);
	spots_free(filler->by_sym.spots);
	vector_free(&filler->by_func.functions);
	vector_free(&filler->by_sym.functions);
	vector_free(&filler->runs);
	vector_free(&filler->all_sites);
	vector_each(trail, &filler->trails)
		vector_free(&trail->nodes);
	vector_free(&filler->trails);
	table_free(&filler->contexts);
	buffer_free(&filler->name);
}

static void write_flamegraph(struct exporter *exporter)
{
	const struct code *code = profile_code(exporter->profile);
	SCOPED(filler) filler = {
		.exporter = exporter,
		.profile = exporter->profile,
		.code = code,
		.by_func = naming_by(code, SORT_FUNC),
		.by_sym = naming_by(code, SORT_SYM),
	};

	page_begin(&filler.page, path_name(profile_provenance(filler.profile)->name));
	add_entries(&filler);
	if (has_all_times(filler.profile))
		add_moments(&filler);
	put_head(&filler, &filler.page.head);
	page_write(&filler.page, exporter->buffer);
}

const struct export_format flamegraph_format = {
	.name = "flamegraph",
	.extensions = { ".html", ".htm" },
	.write = write_flamegraph,
	.detail = DETAIL_LINES,
	.has_menus = true,
	.has_source = true,
};
