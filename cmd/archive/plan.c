// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gives each file that a session used a name at which a search in the archive will find it again.
 */
#include <inttypes.h>
#include <limits.h>

#include "cmd/archive/plan.h"
#include "format/base/json.h"
#include "format/base/table.h"
#include "format/io/path.h"
#include "format/jit/dump.h"
#include "util/replay/session/survey.h"
#include "util/symbols/dwarf/debug_info.h"
#include "util/symbols/source/stripped_map.h"

/* Leaves room for the path of the directory that it is unpacked in. */
#define LONGEST_NAME (PATH_MAX - 1024)
/* Some file systems allow no more hard links to one file. */
#define MOST_LINKS 1000

/* Strings are pooled, so their addresses serve as keys. */
struct pairing {
	const char *key;
	const char *value;
	size_t links;
};

struct planner {
	struct bundle_plan *plan;
	struct session *session;
	TABLE(struct pairing) path_by_name, name_by_path, directories;
	struct used_files used;
	struct strings replaced;
};

static void planner_free(struct planner *p)
{
	table_free(&p->path_by_name);
	table_free(&p->name_by_path);
	table_free(&p->directories);
	strings_free(&p->replaced);
}

static bool fits_file_systems(const char *name)
{
	for (const char *part = name; part; part = strchr(part + 1, '/')) {
		if (strcspn(part + (*part == '/'), "/") > NAME_MAX)
			return false;
	}
	return strlen(name) <= LONGEST_NAME;
}

/* False if the name is a directory's, or one of its directories is a file. */
static bool claim_directories(struct planner *p, const char *name)
{
	struct pool *strings = &p->plan->strings;

	for (const char *slash = name; (slash = strchr(slash + 1, '/'));) {
		const char *directory =
			pool_text(strings, pool_intern(strings, name, slash - name));

		if (table_find(&p->path_by_name, directory))
			return false;
		table_get(&p->directories, directory);
	}
	return !table_find(&p->directories, name);
}

/* Formats the name of a member. Returns NULL if no member can have that name. */
PRINTF_LIKE(2, 3) static const char *name_of(struct planner *p, const char *format, ...)
{
	SCOPED(buffer) path = { 0 };
	va_list args;

	va_start(args, format);
	buffer_vprintf(&path, format, args);
	va_end(args);

	SCOPED_FREE char *name = bundle_member_name(buffer_terminated(&path));

	return name && fits_file_systems(name) ? pool_string(&p->plan->strings, name) : NULL;
}

/* Returns the name, or NULL if it is another file's. A file's further names are links. */
static const char *add(struct planner *p, const char *name, const char *path,
		       const struct input *input)
{
	if (!name || !claim_directories(p, name))
		return NULL;
	path = pool_string(&p->plan->strings, path);

	struct pairing *holder = table_get(&p->path_by_name, name);

	if (holder->value)
		return holder->value == path || path_is_same_file(holder->value, path) ? name
										       : NULL;
	holder->value = path;

	struct pairing *first = table_get(&p->name_by_path, path);

	if (first->links++ % MOST_LINKS == 0)
		first->value = NULL;
	vector_push(&p->plan->members, (struct bundle_member){ name, first->value, input, path });
	first->value = first->value ?: name;
	return name;
}

static void leave_out(const struct planner *p, const char *path, const char *loss)
{
	diagnose(session_diagnostics(p->session), FINDING_ARCHIVE_LEFT_OUT, whole_file(path),
		 "an archive cannot hold its name, so this one lacks its %s", loss);
}

static const char *add_by_id(struct planner *p, const struct build_id *id, const char *kind,
			     const char *path)
{
	char text[BUILD_ID_TEXT_SIZE];

	if (id->size < 2)
		return NULL;
	build_id_text(id, text);

	const char *name = name_of(p, MEMBER_CACHE "/.build-id/%.2s/%s/%s", text, text + 2, kind);

	/* If the name is taken, it is by a file with the same build id, which will do. */
	add(p, name, path, NULL);
	return name;
}

/* Returns NULL if the search will not look for the file by its path. */
static const char *name_by_path(struct planner *p, const struct used_file *file)
{
	SCOPED_FREE char *path = path_without_deleted_mark(file->name);

	if (file->inode_name)
		return name_of(p, MEMBER_ROOT "/%s", file->inode_name);
	if (file->role == FILE_VMLINUX)
		return name_of(p, MEMBER_VMLINUX);
	if ((*file->name == '[' && file->role != FILE_VDSO) || strstr(file->name, "../"))
		return NULL;
	return name_of(p, MEMBER_ROOT "/%s", path);
}

static bool may_share(const struct planner *p, const char *path, enum file_content content)
{
	return locator_may_share(session_locator(p->session), path, content,
				 session_diagnostics(p->session));
}

/*
 * Whoever recorded a binary's build id had that binary, so it is no secret from them. An inode
 * number proves nothing, as a recording can try every number under other spellings of the path.
 */
static bool may_share_binary(const struct planner *p, const struct used_file *file)
{
	/* The vDSO is public, and a vmlinux was named by the user or verified by its build id. */
	if (!file->path || file->role != FILE_BINARY)
		return true;
	if (!build_id_matches(&file->wanted_id, &file->id))
		return may_share(p, file->path, CONTENT_BINARY);

	SCOPED_FREE char *directory = path_directory(file->name);

	diagnose(session_diagnostics(p->session), FINDING_FILE_ORIGIN, whole_file(directory),
		 "a file is copied from here");
	return true;
}

static const char *add_binary(struct planner *p, const struct used_file *file)
{
	const char *name = name_by_path(p, file);

	if (!file->path) {
		/* Without a build id to tell builds apart, no other build may take this name. */
		if (name && !file->wanted_id.size && !table_find(&p->path_by_name, name))
			table_get(&p->path_by_name, name)->value = "";
		return NULL;
	}
	if (file->is_replaced)
		strings_add(&p->replaced, "%s", file->name);
	name = add(p, name, file->path, NULL)
		       ?: add_by_id(p, &file->wanted_id, file->role == FILE_VDSO ? "vdso" : "elf",
				    file->path);
	if (!name)
		leave_out(p, file->path, "names");
	return name;
}

static const char *add_beside(struct planner *p, const char *member, const char *name,
			      const char *path)
{
	SCOPED_FREE char *directory = member ? path_directory(member) : NULL;

	return member && *name != '/' ? add(p, name_of(p, "%s/%s", directory, name), path, NULL)
				      : NULL;
}

static const char *add_debug_file(struct planner *p, const struct used_file *file,
				  const char *binary)
{
	const char *name = add_by_id(p, &file->id, "debug", file->path)
				   ?: add_beside(p, binary, file->name ?: "/", file->path);

	if (!name)
		leave_out(p, file->path, "lines");
	return name;
}

/* `referrer` is the member that holds the rest of the DWARF. */
static void add_debug_part(struct planner *p, const struct used_file *file, const char *referrer)
{
	SCOPED_FREE char *name = must_strdup(file->name ?: "");

	if (*name == '/')
		*name = SPLIT_ROOT_MARK;
	if (!(file->role == FILE_SUPPLEMENT ? add_by_id(p, &file->id, "debug", file->path)
					    : add_beside(p, referrer, name, file->path)))
		leave_out(p, file->path, "inlined frames");
}

/* An object's files follow each other in the list, its binary first. */
static void add_objects(struct planner *p, bool with_id)
{
	const char *member = NULL;
	bool is_wanted = false;

	vector_each(file, &p->used) {
		if (file->role < FILE_DEBUG) {
			is_wanted =
				(file->wanted_id.size != 0) == with_id && may_share_binary(p, file);
			member = is_wanted ? add_binary(p, file) : NULL;
		} else if (is_wanted && file->role == FILE_DEBUG) {
			member = add_debug_file(p, file, member);
		} else if (is_wanted && file->role < FILE_DUMP) {
			add_debug_part(p, file, member);
		}
	}
}

static void add_kallsyms(struct planner *p)
{
	SCOPED(buffer) text = { 0 };
	const char *path = objects_put_kallsyms(session_objects(p->session), &text);

	if (!path)
		return;
	input_from_bytes(&p->plan->kallsyms, MEMBER_KALLSYMS, text.data, text.size);
	add(p, name_of(p, MEMBER_KALLSYMS), path, &p->plan->kallsyms);
}

/* Where a dump or a perf map is looked for first. */
static const char *name_by_pid(struct planner *p, const struct used_file *file)
{
	int32_t pid = (int32_t)file->owner;

	return file->role == FILE_PERF_MAP
		       ? name_of(p, MEMBER_JIT "/%d/perf-%d.map", pid, pid)
		       : name_of(p, MEMBER_JIT "/%d/%s", pid, path_name(file->name));
}

/*
 * A link with the name of a dump or a map can lead to any file. So a file must show by its content
 * that it is one, or be empty, or have that name itself. A damaged one is packed so that readers
 * warn of it.
 */
static bool is_jit_file(const struct used_file *file)
{
	const struct jit_listing *listing = container_of(file->content, struct jit_listing, input);
	SCOPED_FREE char *real = realpath(file->path, NULL);

	return listing->codes.count || !file->content->size || jit_has_magic(file->content) ||
	       (real && !strcmp(path_name(real), path_name(file->path)));
}

struct dump_claim {
	const char *key;
	const char *first_path;
	bool is_contested;
};

/* One pid can have written dumps of one name in several directories. Then paths tell them apart. */
static void add_jit_files(struct planner *p)
{
	TABLE(struct dump_claim) claims = { 0 };

	vector_each(file, &p->used) {
		if (file->role != FILE_DUMP)
			continue;

		struct dump_claim *claim = table_get(&claims, name_by_pid(p, file));

		claim->first_path = claim->first_path ?: file->path;
		claim->is_contested |= claim->first_path != file->path;
	}
	vector_each(file, &p->used) {
		if ((file->role != FILE_DUMP && file->role != FILE_PERF_MAP) || !is_jit_file(file))
			continue;

		const char *name = name_by_pid(p, file);

		if (table_get(&claims, name)->is_contested)
			name = name_of(p, MEMBER_JIT "/%s", file->name);
		/* As it was read, since a running process goes on writing it. */
		if (!add(p, name, file->path, file->content))
			leave_out(p, file->path, "JIT code");
	}
	table_free(&claims);
}

static void add_text(struct planner *p, const char *name, const char *path,
		     const struct input *content, const char *loss)
{
	if (strstr(name, "../") || !add(p, name_of(p, MEMBER_ROOT "/%s", name), path, content))
		leave_out(p, path, loss);
}

/* Sources, and scripts with their source maps. Only sources that may be shared are on the list. */
static void add_texts(struct planner *p)
{
	vector_each(file, &p->used) {
		if (file->role == FILE_SOURCE && file->is_replaced)
			strings_add(&p->replaced, "%s", file->name);
		if (file->role == FILE_SOURCE)
			add_text(p, file->name, file->path, NULL, "text");
		else if (file->role >= FILE_SCRIPT && may_share(p, file->path, CONTENT_TEXT))
			add_text(p, file->name, file->path, NULL, "original positions");
	}
}

/* Without `with_text`, each script and its source map is replaced by a stripped map. */
static void add_stripped_maps(struct planner *p, bool with_text)
{
	const struct source_maps *maps = symbolizer_source_maps(session_symbolizer(p->session));
	const struct mapped_script *script;

	for (size_t i = 0; maps && (script = source_maps_script(maps, i)); i++) {
		if ((with_text && !script->is_stripped && !script->has_loader) ||
		    !may_share(p, script->map_file, CONTENT_NAMES))
			continue;

		SCOPED_FREE char *name = must_format("%s" STRIPPED_MAP_SUFFIX, script->path);
		struct input *content = must_alloc(sizeof(*content));
		SCOPED(buffer) text = { 0 };

		stripped_map_write(script, &text);
		input_from_bytes(content, name, text.data, text.size);
		vector_push(&p->plan->stripped_maps, content);
		add_text(p, name, name, content, "original positions");
	}
}

/* The kernel's code, as `perf record --kcore` keeps it. */
static void add_kcore(struct planner *p)
{
	SCOPED_FREE char *path =
		path_join(session_options_of(p->session)->search.recording, RECORDED_KCORE);
	struct stat status;

	/* A recording from someone else could have a link there. */
	if (!lstat(path, &status) && S_ISREG(status.st_mode))
		add(p, name_of(p, MEMBER_RECORDING "/" RECORDED_KCORE), path, NULL);
}

static void add_recording(struct planner *p)
{
	const struct perf_file *file = session_file(p->session);

	for (size_t i = 0; i < file->stored_inputs; i++) {
		const struct input *input = file->inputs.items[i];

		add(p,
		    file->is_directory ? name_of(p, MEMBER_RECORDING "/%s", path_name(input->name))
				       : name_of(p, MEMBER_RECORDING),
		    input->name, input);
	}
}

static void write_manifest(struct planner *p)
{
	SCOPED(buffer) text = { 0 };
	struct jsonw w = { .out = &text };

	jsonw_object(&w, NULL);
	jsonw_text(&w, "format", BUNDLE_FORMAT);
	jsonw_number(&w, "version", BUNDLE_VERSION);
	jsonw_text(&w, "writer", "pjit " PJIT_VERSION);
	jsonw_list(&w, "replaced");
	vector_each(path, &p->replaced)
		jsonw_text(&w, NULL, *path);
	jsonw_end_list(&w);
	jsonw_end_line(&w);
	input_from_bytes(&p->plan->manifest, MEMBER_MANIFEST, text.data, text.size);
}

bool bundle_plan_make(struct bundle_plan *plan, struct session *session,
		      struct bundle_extras extras, struct error *err)
{
	SCOPED(planner) p = { .plan = plan, .session = session };
	struct tool survey = { 0 };

	if (!session_run(session, survey_tool(&survey), err))
		return false;
	if (extras.sources)
		survey_sources(session, NULL, NULL);
	if (extras.all_code)
		objects_prefetch_all(session_objects(session), false);
	/* A tracepoint's fields can hold kernel addresses. */
	if (session_tracing(session))
		objects_prefetch_all(session_objects(session), true);
	workers_wait_idle(session_workers(session));
	p.used = locator_used(session_locator(session));
	vector_push(&plan->members,
		    (struct bundle_member){ .name = MEMBER_MANIFEST, .input = &plan->manifest });
	add_recording(&p);
	if (extras.sources)
		add_kcore(&p);
	add_jit_files(&p);
	/* Objects without a build id come first, as they can be found only by their paths. */
	add_objects(&p, false);
	add_objects(&p, true);
	if (extras.sources)
		add_texts(&p);
	add_stripped_maps(&p, extras.sources);
	add_kallsyms(&p);
	write_manifest(&p);
	return plan->manifest.size <= LARGEST_MANIFEST ||
	       fail_at(err, FINDING_LIMIT, whole_file(session_file(session)->name),
		       "too many of its files were replaced for an archive to list them");
}

void bundle_plan_free(struct bundle_plan *plan)
{
	vector_free(&plan->members);
	vector_each(map, &plan->stripped_maps) {
		input_free(*map);
		free(*map);
	}
	vector_free(&plan->stripped_maps);
	input_free(&plan->manifest);
	input_free(&plan->kallsyms);
	pool_free(&plan->strings);
}
