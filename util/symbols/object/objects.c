// SPDX-License-Identifier: GPL-2.0-only
/* Tells from a mapping what kind of object it shows, and keeps one object for each. */
#include <sys/utsname.h>

#include "format/image/image.h"
#include "format/io/path.h"
#include "format/perf/features.h"
#include "util/symbols/catalog/log.h"
#include "util/symbols/object/android.h"
#include "util/symbols/object/find_program.h"
#include "util/symbols/object/kallsyms.h"

static const struct object_kind anonymous_kind = { .traits.is_anonymous = true,
						   .usual_reason = UNNAMED_GENERATED };

bool is_anonymous_path(const char *path)
{
	if (*path == '[')
		return !starts_with(path, "[vdso");
	return !*path || starts_with(path, "//") || starts_with(path, "/memfd:") ||
	       starts_with(path, "/anon_hugepage") || starts_with(path, "/dev/zero") ||
	       starts_with(path, "/SYSV") ||
	       (starts_with(path, "/dev/shm/") && ends_with(path, " (deleted)"));
}

static bool is_module_path(const char *path)
{
	if (*path == '[')
		return !starts_with(path, "[kernel.");
	return strstr(path_name(path), ".ko") != NULL;
}

static const struct object_kind *kind_of(const struct perf_mmap *map)
{
	if (map->cpumode == CPUMODE_KERNEL)
		return &module_kind;
	if (is_anonymous_path(map->path))
		return &anonymous_kind;
	if (*map->path == '[')
		return &vdso_kind;
	return jit_is_image_path(map->path) ? &image_kind : &native_kind;
}

/* A program can be run from a memfd or from shared memory, which is then a file like any other. */
static bool may_be_program(const char *path)
{
	return starts_with(path, "/memfd:") || starts_with(path, "/dev/shm/");
}

static struct object *add_object(struct objects *objects, const struct object_kind *kind,
				 const char *path, const struct perf_mmap *map,
				 const struct identity *identity)
{
	struct object *object = object_new(objects, kind, path);

	object->mapping = *map;
	/*
	 * map->path lasts only as long as its record, so it is replaced. The kernel's path is kept:
	 * it comes from the scan, so it lasts, and it names the symbol that kernel addresses count
	 * from.
	 */
	if (kind != &kernel_kind)
		object->mapping.path = path;
	object->recorded_id = identity->id;
	object->shares_id = identity->shares_id;
	object->shares_path = identity->shares_path;
	/*
	 * If perf cannot read a module's build id, it may record another module's. So an id that
	 * several modules have is ignored.
	 */
	if (kind == &module_kind && identity->shares_id)
		object->recorded_id = (struct build_id){ 0 };
	if (kind == &anonymous_kind && may_be_program(path) &&
	    (identity->id.size || program_has_copy(object)))
		object->kind = &native_kind;
	object->shares_path &= object->kind->traits.is_program_file;
	vector_push(&objects->all, object);
	return object;
}

/* The one object for this file. Called with the lock held. */
static struct object *object_for(struct objects *objects, const struct object_kind *kind,
				 const char *path, const struct perf_mmap *map)
{
	struct identity identity = identity_of(&objects->identities, path, map);
	SCOPED(buffer) key = { 0 };

	buffer_string(&key, path);
	buffer_u64(&key, (uintptr_t)kind);
	buffer_bytes(&key, identity.id.bytes, identity.id.size);
	if (identity.shares_path && (kind->traits.is_program_file || may_be_program(path))) {
		buffer_u64(&key, map->file.inode);
		buffer_u64(&key, map->file.generation);
	}

	/* An APK holds several libraries. */
	if (ends_with(path, ".apk"))
		buffer_u64(&key, map->pgoff);

	uint32_t number = pool_intern(&objects->keys, key.data, key.size);

	return number < objects->all.count
		       ? objects->all.items[number]
		       : add_object(objects, kind, pool_text(&objects->keys, number), map,
				    &identity);
}

static struct object *get(struct objects *objects, const struct object_kind *kind, const char *path,
			  const struct perf_mmap *map)
{
	pthread_mutex_lock(&objects->lock);

	struct object *object = object_for(objects, kind, path, map);

	pthread_mutex_unlock(&objects->lock);
	return object;
}

struct object *objects_for_mapping(struct objects *objects, const struct perf_mmap *map)
{
	if (map->cpumode > CPUMODE_USER)
		return NULL;
	if (map->cpumode == CPUMODE_KERNEL && !is_module_path(map->path))
		return objects->kernel;

	const struct object_kind *kind = kind_of(map);
	const struct arch *arch = kind == &vdso_kind ? arch_of_recording(objects->file) : NULL;
	/* A 32-bit task on a 64-bit kernel has another vDSO under the same name. */
	bool is_compat = arch && arch->address_size == 8 && map->start <= UINT32_MAX;

	return get(objects, kind, is_compat ? "[vdso32]" : map->path, map);
}

struct object *objects_kernel(struct objects *objects, uint64_t *base)
{
	*base = objects->kernel->mapping.pgoff;
	return objects->kernel;
}

struct object *objects_for_ksymbol(struct objects *objects, const struct perf_ksymbol *symbol)
{
	struct perf_mmap map = { .start = symbol->addr,
				 .size = symbol->size,
				 .prot = MMAP_PROT_EXEC };

	return get(objects, &ksymbol_kind, symbol->name, &map);
}

struct object *objects_for_listing(struct objects *objects, const struct jit_listing *listing)
{
	uint32_t log = jit_log_of_listing(listing)->id;

	pthread_mutex_lock(&objects->lock);

	struct object *object = *vector_slot(&objects->by_log, log);

	if (!object) {
		/*
		 * This key is never looked up. It keeps the numbers in `keys` equal to the indexes
		 * in `all`.
		 */
		pool_intern(&objects->keys, &log, sizeof(log));
		object = objects->by_log.items[log] = object_new(objects, &jit_kind, JIT_DSO);
		object->listing = listing;
		vector_push(&objects->all, object);
	}
	pthread_mutex_unlock(&objects->lock);

	return object;
}

/* Old perfs give the kernel's mapping nonsense for bounds, so it is known by name alone. */
static void add_kernel(struct objects *objects)
{
	struct perf_mmap map = { .prot = MMAP_PROT_EXEC, .path = KERNEL_PATH };
	const char *id_path = KERNEL_PATH;

	vector_each(timed, &objects->file->mmaps) {
		if (timed->map.cpumode == CPUMODE_KERNEL &&
		    starts_with(timed->map.path, "[kernel.")) {
			map = timed->map;
			break;
		}
	}
	/* Where perf found a vmlinux, the id is listed under its path. */
	vector_each(entry, &objects->file->build_ids) {
		if (entry->cpumode == CPUMODE_KERNEL && !is_module_path(entry->path))
			id_path = entry->path;
	}
	objects->kernel = get(objects, &kernel_kind, id_path, &map);
	objects->kallsyms = kallsyms_new(objects->kernel);
}

static bool is_this_kernel(const struct perf_file *file)
{
	const char *release = perf_feature_string(file, FEATURE_OSRELEASE);
	const char *machine = perf_feature_string(file, FEATURE_ARCH);
	struct utsname host;

	return release && machine && !uname(&host) && !strcmp(release, host.release) &&
	       !strcmp(machine, host.machine);
}

struct objects *objects_new(const struct perf_file *file, struct locator *locator,
			    struct workers *workers, int32_t line_bias)
{
	struct objects *objects = must_alloc(sizeof(*objects));

	*objects = (struct objects){
		.file = file,
		.search = locator_search(locator),
		.locator = locator,
		.diagnostics = file->diagnostics,
		.workers = workers,
		.line_bias = line_bias,
		.is_this_kernel = is_this_kernel(file),
		.release = perf_feature_string(file, FEATURE_OSRELEASE),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	identities_read(&objects->identities, file);
	add_kernel(objects);
	/*
	 * An object keeps the mapping that it was created for, and that should be a mapping of
	 * code. So create the objects for executable mappings first.
	 */
	vector_each(timed, &file->mmaps) {
		if (timed->map.prot & MMAP_PROT_EXEC)
			objects_for_mapping(objects, &timed->map);
	}
	return objects;
}

void objects_prefetch_all(struct objects *objects, bool only_kernel)
{
	pthread_mutex_lock(&objects->lock);
	vector_each(object, &objects->all) {
		if (only_kernel ? (*object)->kind->traits.code == CODE_KERNEL
				: (*object)->mapping.prot & MMAP_PROT_EXEC)
			object_prefetch(*object, true);
	}
	pthread_mutex_unlock(&objects->lock);
}

const char *objects_put_kallsyms(struct objects *objects, struct buffer *text)
{
	return kallsyms_put_text(objects->kallsyms, text);
}

void objects_free(struct objects *objects)
{
	if (!objects)
		return;
	vector_each(object, &objects->all)
		object_free(*object);
	vector_free(&objects->all);
	pool_free(&objects->keys);
	vector_free(&objects->by_log);
	identities_free(&objects->identities);
	kallsyms_free(objects->kallsyms);
	free(objects);
}
