// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/object/kallsyms.h"

#include <ctype.h>
#include <inttypes.h>

#include "format/io/path.h"
#include "util/symbols/object/find_binary.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"
#define RUNNING_NOTES "/sys/kernel/notes"
#define LAST_SYMBOL_SIZE 0x1000

struct kallsym {
	uint64_t addr;
	const char *name, *module; /* the module is "" for the kernel itself */
	char type;
};

struct kallsyms {
	struct task task;
	struct object *kernel;
	char *path;	/* NULL if none was found */
	bool is_hidden; /* the recorded kernel runs here, but hides its addresses */
	VECTOR(struct kallsym) entries;
	struct arena names;
};

static const char *reference_name(const struct object *kernel)
{
	const char *bracket = strchr(kernel->mapping.path, ']');

	return bracket && bracket[1] ? bracket + 1 : "_text";
}

static const char *take_word(struct cursor *line, struct arena *names)
{
	size_t length = 0;

	cursor_skip_blanks(line);
	while (length < line->left && !isblank(line->data[length]))
		length++;
	return length ? arena_string(names, (const char *)cursor_take(line, length).data, length)
		      : "";
}

static int compare_entries(const void *left, const void *right)
{
	return compare_u64(((const struct kallsym *)left)->addr,
			   ((const struct kallsym *)right)->addr);
}

static bool parse(struct kallsyms *kallsyms, const struct input *input)
{
	bool is_sorted = true;

	for (struct cursor text = input_cursor(input, false); text.left;) {
		struct cursor line = cursor_line(&text);
		struct kallsym entry;

		/* A restricted file has only zeros. */
		if (!cursor_hex(&line, &entry.addr) || !entry.addr || !cursor_skip_blanks(&line))
			continue;
		entry.type = (char)cursor_u8(&line);
		entry.name = take_word(&line, &kallsyms->names);
		entry.module = take_word(&line, &kallsyms->names);
		is_sorted &= !kallsyms->entries.count ||
			     vector_last(&kallsyms->entries)->addr <= entry.addr;
		vector_push(&kallsyms->entries, entry);
	}
	if (!is_sorted)
		vector_sort(&kallsyms->entries, compare_entries);
	return kallsyms->entries.count;
}

static bool try_file(struct kallsyms *kallsyms, const char *path, bool may_be_stream)
{
	SCOPED(input) input = { 0 };
	struct error err;

	bool is_read = may_be_stream ? input_open_stream(&input, path, &err)
				     : locator_read(kallsyms->kernel->objects->locator, &input,
						    path, &err);

	if (!is_read || !parse(kallsyms, &input))
		return false;
	kallsyms->path = must_strdup(path);
	return true;
}

struct build_id running_kernel_id(void)
{
	SCOPED(input) notes = { 0 };
	struct error err;

	if (!input_open(&notes, RUNNING_NOTES, &err))
		return (struct build_id){ 0 };
	for (struct cursor c = input_cursor(&notes, false); c.left;) {
		uint32_t name_size = cursor_u32(&c), size = cursor_u32(&c), type = cursor_u32(&c);
		struct cursor name = cursor_take(&c, align_up(name_size, 4));
		struct cursor content = cursor_take(&c, align_up(size, 4));

		if (!c.overrun && type == NT_GNU_BUILD_ID &&
		    !strcmp(cursor_string(&name), ELF_NOTE_GNU))
			return build_id_from(content.data, size);
	}
	return (struct build_id){ 0 };
}

/*
 * Returns the address in kallsyms of the reference symbol, whose address the recording gives too.
 * That symbol may have any type.
 */
static uint64_t reference_addr(const struct kallsyms *kallsyms)
{
	const struct object *kernel = kallsyms->kernel;
	const char *reference = reference_name(kernel);

	vector_each(entry, &kallsyms->entries) {
		if (kernel->mapping.pgoff && !*entry->module && !strcmp(entry->name, reference))
			return entry->addr;
	}
	return kernel->mapping.pgoff;
}

/* Whether the file is from the same boot as the recording. */
static bool is_unmoved(const struct kallsyms *kallsyms)
{
	return reference_addr(kallsyms) == kallsyms->kernel->mapping.pgoff;
}

static void forget(struct kallsyms *kallsyms)
{
	kallsyms->entries.count = 0;
	arena_free(&kallsyms->names);
	free(kallsyms->path);
	kallsyms->path = NULL;
}

static bool is_running(const struct object *kernel)
{
	if (kernel->objects->search->is_archive_only)
		return false;

	struct build_id running = running_kernel_id();

	return kernel->recorded_id.size ? build_id_matches(&kernel->recorded_id, &running)
					: kernel->objects->is_this_kernel;
}

/*
 * perf caches one copy of kallsyms for each build, at the first recording, and modules move with
 * each boot. So the running kernel's file is preferred, unless only a copy is from the recorded
 * boot.
 */
static void try_candidates(struct kallsyms *kallsyms, const struct strings *paths)
{
	const char *other_boot = NULL;

	vector_each(path, paths) {
		if (!try_file(kallsyms, *path, !strcmp(*path, RUNNING_KALLSYMS)))
			continue;
		if (is_unmoved(kallsyms))
			return;
		other_boot = other_boot ?: *path;
		forget(kallsyms);
	}
	/*
	 * A file from another boot needs a build id, because different builds can have the same
	 * release.
	 */
	if (other_boot && kallsyms->kernel->recorded_id.size)
		try_file(kallsyms, other_boot, !strcmp(other_boot, RUNNING_KALLSYMS));
}

/* kernel.kptr_restrict makes every address in /proc/kallsyms zero. */
static bool can_see_addresses(struct kallsyms *kallsyms)
{
	bool can = try_file(kallsyms, RUNNING_KALLSYMS, true);

	forget(kallsyms);
	return can;
}

static void load_kallsyms(struct task *task)
{
	struct kallsyms *kallsyms = container_of(task, struct kallsyms, task);
	const struct search *search = kallsyms->kernel->objects->search;
	SCOPED(strings) ids = { 0 };
	SCOPED(strings) candidates = { 0 };

	if (search->kallsyms) {
		if (!try_file(kallsyms, search->kallsyms, true))
			diagnose(
				kallsyms->kernel->objects->diagnostics, FINDING_KERNEL_SYMBOLS,
				whole_file(search->kallsyms),
				"it cannot be read, or has no addresses, as when it was copied without privilege");
		return;
	}

	SCOPED_FREE char *own = must_format("%s/kcore_dir/kallsyms", search->recording);

	if (try_file(kallsyms, own, false))
		return;
	if (is_running(kallsyms->kernel))
		strings_add(&candidates, RUNNING_KALLSYMS);
	build_id_spellings(&kallsyms->kernel->recorded_id, &ids);
	vector_each(id, &ids) {
		paths_add_by_id(&candidates, search->cache, *id, "/kallsyms");
		if (search->cache)
			strings_add(&candidates, "%s/" KERNEL_PATH "/%s/kallsyms", search->cache,
				    *id);
	}
	try_candidates(kallsyms, &candidates);
	kallsyms->is_hidden =
		!kallsyms->path && is_running(kallsyms->kernel) && !can_see_addresses(kallsyms);
}

struct kallsyms *kallsyms_new(struct object *kernel)
{
	struct kallsyms *kallsyms = must_calloc(1, sizeof(*kallsyms));

	kallsyms->task.run = load_kallsyms;
	kallsyms->kernel = kernel;
	return kallsyms;
}

static const struct kallsyms *kallsyms_of(const struct object *object)
{
	task_wait(object->objects->workers, &object->objects->kallsyms->task);
	return object->objects->kallsyms;
}

/*
 * The text is rebuilt from the entries, because the file may have been a pipe, and /proc/kallsyms
 * changes.
 */
const char *kallsyms_put_text(const struct kallsyms *kallsyms, struct buffer *text)
{
	vector_each(entry, &kallsyms->entries)
		buffer_printf(text, "%016" PRIx64 " %c %s%s%s\n", entry->addr, entry->type ?: '?',
			      entry->name, *entry->module ? "\t" : "", entry->module);
	return kallsyms->path;
}

bool kallsyms_is_hidden(const struct object *object)
{
	return kallsyms_of(object)->is_hidden;
}

struct build_id kernel_id_if_running(struct object *kernel)
{
	const struct kallsyms *kallsyms = kallsyms_of(kernel);

	if (!kallsyms->path || strcmp(kallsyms->path, RUNNING_KALLSYMS) != 0)
		return (struct build_id){ 0 };
	return running_kernel_id();
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	free(kallsyms->path);
	vector_free(&kallsyms->entries);
	arena_free(&kallsyms->names);
	free(kallsyms);
}

uint64_t kernel_shift(const struct object *kernel, const struct symbols *table)
{
	const char *reference = reference_name(kernel);

	vector_each(symbol, table) {
		if (kernel->mapping.pgoff && !strcmp(symbol->name, reference))
			return symbol->addr;
	}
	return kernel->mapping.pgoff;
}

/*
 * Returns "[name]", as kallsyms spells a module, given "[name]" or a path such as
 * ".../snd-pcm.ko.xz".
 */
static char *module_tag(const char *path)
{
	const char *name = path_name(path) + (*path == '[');
	char *tag = must_format("[%.*s]", (int)strcspn(name, ".]"), name);

	for (char *dash = tag; (dash = strchr(dash, '-'));)
		*dash = '_';
	return tag;
}

/* `types` are kallsyms' letters, in lower case. */
static void add_symbols(const struct kallsyms *kallsyms, const char *types, const char *tag,
			struct symbols *table)
{
	size_t following = 0;

	vector_each(entry, &kallsyms->entries) {
		int type = tolower((unsigned char)entry->type);

		if (!type || !strchr(types, type) || (tag && strcmp(entry->module, tag) != 0))
			continue;
		while (following < kallsyms->entries.count &&
		       kallsyms->entries.items[following].addr <= entry->addr)
			following++;

		const struct kallsym *next = kallsyms->entries.items + following;
		bool is_last = following == kallsyms->entries.count;
		uint64_t end = is_last ? UINT64_MAX : next->addr;

		if (is_last || strcmp(next->module, entry->module) != 0)
			end = min_u64(end, saturating_add(entry->addr, LAST_SYMBOL_SIZE));
		vector_push(table, (struct symbol){
					   .addr = entry->addr,
					   .end = end,
					   .name = entry->name,
					   .is_sized = true,
					   .binding = type == 'w'	    ? STB_WEAK
						      : entry->type != type ? STB_GLOBAL
									    : STB_LOCAL,
				   });
	}
}

bool kallsyms_name_kernel(struct object *kernel)
{
	const struct kallsyms *kallsyms = kallsyms_of(kernel);
	struct symbols *table = &kernel->symbols.names.table;

	/* In the same boot, the kernel's table also serves addresses that no mapping covers. */
	add_symbols(kallsyms, "tw", is_unmoved(kallsyms) ? NULL : "", table);
	if (!table->count)
		return false;
	kernel->symbols.addr_shift = reference_addr(kallsyms);
	symbols_finish(table);
	return true;
}

bool kallsyms_name_module(struct object *module)
{
	const struct kallsyms *kallsyms = kallsyms_of(module);
	struct symbols *table = &module->symbols.names.table;
	SCOPED_FREE char *tag = module_tag(module->path);
	uint64_t start = module->mapping.start, end = perf_mmap_end(&module->mapping);

	add_symbols(kallsyms, "tw", tag, table);
	if (!table->count)
		return false;

	bool is_in_place =
		is_unmoved(kallsyms) && vector_count_up_to(table, addr, end - 1) >
						vector_count_up_to(table, addr, start - 1);

	/*
	 * If the module has been loaded again since the recording, assume that it starts at its
	 * first symbol.
	 */
	module->symbols.addr_shift = is_in_place ? start : table->items[0].addr;
	symbols_finish(table);
	return true;
}

void kallsyms_add_variables(struct object *kernel, struct symbols *table)
{
	add_symbols(kallsyms_of(kernel), "bdr", "", table);
}
