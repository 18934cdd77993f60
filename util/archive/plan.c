// SPDX-License-Identifier: GPL-2.0-only
/* Gives each file that a session used a name at which a sealed search will find it again. */
#include <inttypes.h>

#include "format/base/escape.h"
#include "format/io/path.h"
#include "util/archive/bundle.h"
#include "util/dwarf/debug_info.h"
#include "util/object/kallsyms.h"
#include "util/session/survey.h"

/* Strings are pooled, so their addresses serve as keys. */
struct pairing {
	const char *key;
	const char *value;
};

struct planner {
	struct bundle_plan *plan;
	struct session *session;
	TABLE(struct pairing) path_by_name, name_by_path;
	struct buffer replaced; /* as items of a JSON list */
};

static void planner_free(struct planner *p)
{
	table_free(&p->path_by_name);
	table_free(&p->name_by_path);
	buffer_free(&p->replaced);
}

/* NULL if no member can have that name. */
PRINTF_LIKE(2, 3) static const char *name_of(struct planner *p, const char *format, ...)
{
	SCOPED(buffer) path = { 0 };
	va_list args;

	va_start(args, format);
	buffer_vprintf(&path, format, args);
	va_end(args);

	SCOPED_FREE char *name = bundle_member_name(buffer_terminated(&path));

	return name ? pool_string(&p->plan->strings, name) : NULL;
}

/* Returns the name, or NULL if it is another file's. A file's further names are links. */
static const char *add(struct planner *p, const char *name, const char *path,
		       const struct input *input)
{
	if (!name)
		return NULL;
	path = pool_string(&p->plan->strings, path);

	struct pairing *holder = table_get(&p->path_by_name, name);

	if (holder->value)
		return holder->value == path || path_is_same_file(holder->value, path) ? name
										       : NULL;
	holder->value = path;

	struct pairing *first = table_get(&p->name_by_path, path);

	vector_push(&p->plan->members, (struct bundle_member){ name, first->value, input, path });
	first->value = first->value ?: name;
	return name;
}

static void leave_out(const struct planner *p, const char *path, const char *loss)
{
	diagnose(p->session->diagnostics, FINDING_ARCHIVE_LEFT_OUT, whole_file(path),
		 "its name has no place in an archive, which so lacks its %s", loss);
}

static const char *add_by_id(struct planner *p, const struct build_id *id, const char *kind,
			     const char *path)
{
	char text[BUILD_ID_TEXT_SIZE];

	if (id->size < 2)
		return NULL;
	build_id_text(id, text);

	const char *name = name_of(p, MEMBER_CACHE "/.build-id/%.2s/%s/%s", text, text + 2, kind);

	/* One that is there already has the same id, and will do. */
	add(p, name, path, NULL);
	return name;
}

/* NULL if the search will not look for it by its path. */
static const char *name_by_path(struct planner *p, const struct object *object)
{
	size_t length = strlen(object->path);

	if (object->kind == OBJECT_KERNEL)
		return name_of(p, MEMBER_VMLINUX);
	if ((*object->path == '[' && object->kind != OBJECT_VDSO) || strstr(object->path, "../"))
		return NULL;
	length -= ends_with(object->path, " (deleted)") ? strlen(" (deleted)") : 0;
	return name_of(p, MEMBER_ROOT "/%.*s", (int)length, object->path);
}

static const char *add_binary(struct planner *p, struct object *object)
{
	const struct object_file *file = object_file(object);
	const char *name = name_by_path(p, object);

	if (!file->path) {
		/* With no id to tell them apart, another build must not take its place. */
		if (name && !object->recorded_id.size && !table_find(&p->path_by_name, name))
			table_get(&p->path_by_name, name)->value = "";
		return NULL;
	}
	if (file->is_replaced) {
		buffer_text(&p->replaced, p->replaced.size ? ", " : "");
		buffer_json(&p->replaced, object->path);
	}
	name = add(p, name, file->path, NULL)
		       ?: add_by_id(p, &object->recorded_id,
				    object->kind == OBJECT_VDSO ? "vdso" : "elf", file->path);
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

static const char *add_debug_file(struct planner *p, struct object *object, const char *binary)
{
	const struct object_file *file = object_file(object);
	const char *path = object_symbols(object)->debug_path;

	if (!path)
		return NULL;

	const char *name =
		add_by_id(p, file->path ? &file->build_id : &object->recorded_id, "debug", path)
			?: add_beside(p, binary, file->debuglink ?: "/", path);

	if (!name)
		leave_out(p, path, "lines");
	return name;
}

static void add_debug_parts(struct planner *p, const struct debug_info *debug, const char *member)
{
	struct used_files used = locator_used(debug->context.locator);

	vector_each(file, &used) {
		if (file->owner != debug->context.owner)
			continue;
		if (!(file->role == FILE_SUPPLEMENT
			      ? add_by_id(p, &file->id, "debug", file->path)
			      : ({
					SCOPED_FREE char *name = must_strdup(file->name);
					if (*name == '/')
						*name = SPLIT_ROOT_MARK;
					add_beside(p, member, name, file->path);
				})))
			leave_out(p, file->path, "inlined frames");
	}
}

static void add_object(struct planner *p, struct object *object)
{
	const char *binary = add_binary(p, object);

	if (object->symbols_task.state == TASK_IDLE && object->debug_task.state == TASK_IDLE)
		return;

	const struct debug_info *debug = object_debug_info(object);
	const char *debug_file = add_debug_file(p, object, binary);

	if (debug)
		add_debug_parts(p, debug, object->file.has_dwarf ? binary : debug_file);
}

static void add_objects(struct planner *p, bool with_id)
{
	vector_each(entry, &p->session->objects.all) {
		struct object *object = *entry;

		if (object->file_task.state != TASK_IDLE && object->kind != OBJECT_ANONYMOUS &&
		    object->kind != OBJECT_KSYMBOL && (object->recorded_id.size != 0) == with_id)
			add_object(p, object);
	}
}

/* From its entries, as it may have come from a pipe, and /proc/kallsyms changes. */
static void add_kallsyms(struct planner *p)
{
	const struct kallsyms *kallsyms = p->session->objects.kallsyms;
	SCOPED(buffer) text = { 0 };

	if (!kallsyms || !kallsyms->path)
		return;
	vector_each(entry, &kallsyms->entries)
		buffer_printf(&text, "%016" PRIx64 " %c %s%s%s\n", entry->addr, entry->type ?: '?',
			      entry->name, *entry->module ? "\t" : "", entry->module);
	input_from_bytes(&p->plan->kallsyms, MEMBER_KALLSYMS, text.data, text.size);
	add(p, name_of(p, MEMBER_KALLSYMS), kallsyms->path, &p->plan->kallsyms);
}

/* As it was read, since a running process goes on writing it. */
static void add_listing(struct planner *p, const char *name, const struct jit_log *source)
{
	if (source->listing.input.name && !add(p, name, source->path, &source->listing.input))
		leave_out(p, source->path, "JIT code");
}

static const char *dump_name(struct planner *p, const struct jit_marker *marker, bool by_path)
{
	const struct perf_mmap *map = &marker->mmap->map;
	const char *name = path_name(map->path);
	const char *end = strstr(name, ".dump") + strlen(".dump");

	return by_path ? name_of(p, MEMBER_JIT "/%.*s", (int)(end - map->path), map->path)
		       : name_of(p, MEMBER_JIT "/%d/%.*s", map->pid, (int)(end - name), name);
}

struct dump_claim {
	const char *key;
	const struct jit_marker *first;
	bool is_contested;
};

/* One pid can have written dumps of one name in several directories. Then paths tell them apart. */
static void add_dumps(struct planner *p)
{
	TABLE(struct dump_claim) claims = { 0 };

	vector_each(marker, &p->session->catalog.markers) {
		struct dump_claim *claim = table_get(&claims, dump_name(p, marker, false));

		claim->first = claim->first ?: marker;
		claim->is_contested |= claim->first->source != marker->source;
	}
	vector_each(marker, &p->session->catalog.markers) {
		bool by_path = table_get(&claims, dump_name(p, marker, false))->is_contested;

		if (marker->source)
			add_listing(p, dump_name(p, marker, by_path), marker->source);
	}
	table_free(&claims);
}

static void add_maps(struct planner *p)
{
	vector_each(entry, &p->session->machine.processes) {
		int32_t pid = (*entry)->pid;

		if ((*entry)->perf_map)
			add_listing(p, name_of(p, MEMBER_JIT "/%d/perf-%d.map", pid, pid),
				    (*entry)->perf_map);
	}
}

static void add_recording(struct planner *p)
{
	const struct perf_file *file = &p->session->file;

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
	SCOPED_FREE char *text = must_format("{\"format\": \"" BUNDLE_FORMAT
					     "\", \"version\": %d, \"writer\": \"pjit " PJIT_VERSION
					     "\", \"replaced\": [%s]}\n",
					     BUNDLE_VERSION, buffer_terminated(&p->replaced));

	input_from_bytes(&p->plan->manifest, MEMBER_MANIFEST, text, strlen(text));
}

/* Loads what the survey has not, and waits for all that loads in the background. */
static void load_objects(struct session *session, bool with_all)
{
	vector_each(entry, &session->objects.all) {
		struct object *object = *entry;
		/* A tracepoint's fields can hold kernel addresses. */
		bool is_wanted = (with_all && object->mapping.prot & MMAP_PROT_EXEC) ||
				 (session->tracing && object_is_kernel(object));

		if (is_wanted || object->symbols_task.state != TASK_IDLE)
			object_symbols(object);
		if (is_wanted || object->debug_task.state != TASK_IDLE)
			object_debug_info(object);
	}
}

bool bundle_plan_make(struct bundle_plan *plan, struct session *session, bool with_all,
		      struct error *err)
{
	SCOPED(planner) p = { .plan = plan, .session = session };
	struct tool survey = { 0 };

	if (!session_run(session, survey_tool(&survey), err))
		return false;
	load_objects(session, with_all);
	vector_push(&plan->members,
		    (struct bundle_member){ .name = MEMBER_MANIFEST, .input = &plan->manifest });
	add_recording(&p);
	add_dumps(&p);
	add_maps(&p);
	/* Those without an id come first, as they have only their path to be found by. */
	add_objects(&p, false);
	add_objects(&p, true);
	add_kallsyms(&p);
	write_manifest(&p);
	return true;
}

bool bundle_plan_spares(const struct bundle_plan *plan, const char *path, struct error *err)
{
	vector_each(member, &plan->members) {
		if (member->path && strcmp(path, "-") != 0 && path_is_same_file(path, member->path))
			return fail_at(
				err, FINDING_NONE, whole_file(path),
				"this is an input, and pjit changes none; name another output");
	}
	return true;
}

void bundle_plan_free(struct bundle_plan *plan)
{
	vector_free(&plan->members);
	input_free(&plan->manifest);
	input_free(&plan->kallsyms);
	pool_free(&plan->strings);
}
