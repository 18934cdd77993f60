// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lets a case carry excerpts of the binaries that it maps, so that it needs none from the machine
 * that recorded it.
 */
#include "cmd/reduce/case.h"

#include "format/io/path.h"
#include "format/jit/dump.h"
#include "util/replay/session/session.h"

/* The bytes of an FDE that say where it and its code are. */
#define FDE_PLAIN_SIZE 16

static void add_binary(struct reduce_case *c, struct session *session, const char *path,
		       struct object_origin origin, const struct sampled *sampled)
{
	VECTOR(uint64_t) offsets = { 0 };
	struct debug_context context = { .locator = session_locator(session),
					 .workers = session_workers(session) };
	struct case_binary binary = { 0 };
	struct perf_mmap map;
	struct error ignored;

	for (size_t i = c->first_record; i < c->end_of_records; i++) {
		if (!case_mmap(c, i, &map) || strcmp(map.path, path) != 0)
			continue;
		vector_each(address, &sampled->addresses) {
			if (address->key - map.start <= map.size)
				vector_push(&offsets, address->key - map.start + map.pgoff);
		}
	}
	if (excerpt_read(&binary.excerpt, origin.path, origin.debug_path, offsets.items,
			 offsets.count, &context, &ignored)) {
		binary.recorded_path = must_strdup(path);
		binary.name = must_format("binary%zu", c->binaries.count + 1);
		binary.first_part = c->items.count;
		vector_each(part, &binary.excerpt.parts) {
			case_add_item(c, ITEM_BINARY_PART, NO_ITEM, NULL, (struct cursor){ 0 });
			vector_last(&c->items)->is_pinned =
				c->pins_unwinding && part->kind == PART_FDE;
		}
		vector_push(&c->binaries,
			    memcpy(must_alloc(sizeof(binary)), &binary, sizeof(binary)));
	}
	vector_free(&offsets);
}

static const struct case_binary *find_binary_at(const struct reduce_case *c, const char *path)
{
	vector_each(binary, &c->binaries) {
		if (!strcmp((*binary)->recorded_path, path))
			return *binary;
	}
	return NULL;
}

/* A session finds the binaries wherever any other command would. */
void case_add_binaries(struct reduce_case *c, const struct search *search, const char *candidate)
{
	struct session_options options = { .search = *search,
					   .line_bias = JIT_BIAS_DETECT,
					   .threads = 1 };
	struct diagnostics diagnostics = DIAGNOSTICS_INIT;
	SCOPED(sampled) sampled = { .high = UINT64_MAX };
	struct perf_mmap map;
	struct error ignored;

	options.search.recording = candidate;

	struct session *session = session_open(&options, &diagnostics, &ignored);

	case_find_sampled(c, &sampled);
	for (size_t i = c->first_record; session && i < c->end_of_records; i++) {
		if (!case_mmap(c, i, &map) || map.cpumode != CPUMODE_USER ||
		    case_marked_dump(c, &c->items.items[i]) || find_binary_at(c, map.path))
			continue;

		struct object *object = objects_for_mapping(session_objects(session), &map);
		struct object_origin origin =
			object ? object_origin(object, map.pgoff) : (struct object_origin){ 0 };

		if (origin.path)
			add_binary(c, session, map.path, origin, &sampled);
	}
	session_close(session);
	diagnostics_free(&diagnostics);
}

const struct case_binary *case_binary_at(const struct reduce_case *c, const char *recorded_path)
{
	return c->form.carries_binaries ? find_binary_at(c, recorded_path) : NULL;
}

/* A name that needs quoting, or that a file of the case or its scripts may have, is not kept. */
const char *case_binary_name(const struct reduce_case *c, const struct case_binary *binary)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.";
	static const char *const taken[] = { "perf.data", "report.txt", "repro.sh", "test.sh",
					     "out",	  "errors",	"noting",   "piece",
					     "statuses",  NULL };
	const char *name = path_name(binary->recorded_path);

	if (!c->form.keeps_binary_names || strchr("-.", *name) || name[strspn(name, plain)] ||
	    is_one_of(name, taken) || is_dump_or_map_name(name))
		return binary->name;
	vector_each(other, &c->binaries) {
		if (*other != binary && (!strcmp(path_name((*other)->recorded_path), name) ||
					 !strcmp((*other)->name, name)))
			return binary->name;
	}
	return name;
}

/* With the id, a reader would find the real binary's debug file if its machine had that. */
bool case_binary_keeps_id(const struct reduce_case *c, const struct case_binary *binary)
{
	const struct excerpt *excerpt = &binary->excerpt;

	for (size_t i = 0; i < excerpt->parts.count; i++) {
		if (excerpt_is_note(excerpt, &excerpt->parts.items[i]) &&
		    case_has(c, binary->first_part + i))
			return true;
	}
	return false;
}

static void scrub_bytes(struct reduce_case *c, enum item_kind kind, struct cursor *bytes,
			size_t plain_size, struct arena *arena)
{
	struct cursor rest = cursor_from(*bytes, plain_size);
	uint8_t *copy = arena_copy(arena, bytes->data, bytes->left);

	if (rest.left)
		secret_clear(c, kind, rest, copy + plain_size);
	bytes->data = copy;
}

static void scrub_row(struct reduce_case *c, struct excerpt_row *row, struct arena *arena)
{
	row->unit = secret_name(c, SECRET_PATH, row->unit);
	row->file = secret_name(c, SECRET_PATH, row->file);
	if (row->scope_count)
		row->scopes =
			arena_copy(arena, row->scopes, row->scope_count * sizeof(*row->scopes));
	for (struct scope *scope = row->scopes; scope && scope < row->scopes + row->scope_count;
	     scope++) {
		scope->name = secret_name(c, SECRET_FUNCTION, scope->name);
		scope->linkage_name = secret_name(c, SECRET_FUNCTION, scope->linkage_name);
		scope->call_file = secret_name(c, SECRET_PATH, scope->call_file);
	}
}

static struct excerpt_part scrub_part(struct reduce_case *c, const struct excerpt *excerpt,
				      struct excerpt_part part, struct arena *arena)
{
	if (part.kind == PART_SYMBOL)
		part.name = secret_name(c, SECRET_FUNCTION, part.name);
	else if (part.kind == PART_ROW)
		scrub_row(c, &part.row, arena);
	else if (part.kind == PART_FDE)
		scrub_bytes(c, SECRET_UNWINDING, &part.bytes, FDE_PLAIN_SIZE, arena);
	else if (part.kind == PART_CODE)
		scrub_bytes(c, SECRET_CODE, &part.bytes, 0, arena);
	else
		scrub_bytes(c, SECRET_SECTION, &part.bytes,
			    excerpt_is_note(excerpt, &part) ? NOTE_HEADER_SIZE : 0, arena);
	return part;
}

/* The parts that the candidate has of a binary, less their secrets. Starts zeroed. */
struct scrubbed {
	VECTOR(struct excerpt_part) parts;
	struct arena arena;
};

static void scrubbed_free(struct scrubbed *scrubbed)
{
	vector_free(&scrubbed->parts);
	arena_free(&scrubbed->arena);
}

static void scrub_binary(struct reduce_case *c, const struct case_binary *binary,
			 struct scrubbed *scrubbed)
{
	for (size_t i = 0; i < binary->excerpt.parts.count; i++) {
		if (case_has(c, binary->first_part + i))
			vector_push(&scrubbed->parts,
				    scrub_part(c, &binary->excerpt, binary->excerpt.parts.items[i],
					       &scrubbed->arena));
	}
}

void case_put_assembly(struct reduce_case *c, const struct case_binary *binary,
		       struct assembly_source *source)
{
	SCOPED(scrubbed) scrubbed = { 0 };

	scrub_binary(c, binary, &scrubbed);
	excerpt_put_assembly(&binary->excerpt, scrubbed.parts.items, scrubbed.parts.count, source);
}

bool case_write_binary(struct reduce_case *c, const struct case_binary *binary, const char *path,
		       struct error *err)
{
	SCOPED(scrubbed) scrubbed = { 0 };
	SCOPED(output) out = { 0 };

	if (!output_open(&out, path, MODE_PRIVATE, err))
		return false;
	scrub_binary(c, binary, &scrubbed);
	excerpt_write(&binary->excerpt, scrubbed.parts.items, scrubbed.parts.count, &out);
	return output_commit(&out, err);
}
