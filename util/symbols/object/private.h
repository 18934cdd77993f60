// SPDX-License-Identifier: GPL-2.0-only
/*
 * The inside of an object, for the files of this folder. Each kind is one file with a table of
 * operations. A file loads in three stages, each of which is a task: finding it, its symbols, and
 * its DWARF.
 */
#pragma once

#include "format/base/pool.h"
#include "util/symbols/dwarf/debug_info.h"
#include "util/symbols/elf/names.h"
#include "util/symbols/object/identities.h"
#include "util/symbols/object/objects.h"
#include "util/symbols/object/perf_image.h"
#include "util/symbols/runtime/sources.h"
#include <errno.h>
#include <stdatomic.h>

/* Any operation may be NULL, which means that objects of this kind have no such information. */
struct object_kind {
	struct object_traits traits;
	const char *dso; /* NULL if the object's path is shown as its dso */
	enum file_role role;
	enum why_unnamed usual_reason; /* if there is no `why_unnamed` */

	void (*find)(struct object *object);
	void (*load_symbols)(struct object *object);
	bool has_dwarf;
	bool (*symbol)(struct object *object, uint64_t offset, struct object_symbol *symbol);
	bool (*is_root)(struct object *object, const char *symbol);
	enum why_unnamed (*why_unnamed)(struct object *object);
	void (*sources)(struct object *object, struct source_reader *reader, uint64_t offset,
			bool with_lines, struct source_frames *frames);
	size_t (*read)(struct object *object, uint64_t offset, void *bytes, size_t size);
	struct unwind_rule *(*rule)(struct object *object, const struct rule_request *request);
	struct build_id (*id_to_record)(struct object *object);
};

extern const struct object_kind native_kind, vdso_kind, image_kind, jit_kind;
extern const struct object_kind kernel_kind, module_kind, ksymbol_kind;

struct segment {
	uint64_t file_off, size, elf_addr;
	uint64_t memory_size;
	bool is_code;
};

struct addr_range {
	uint64_t start, end;
};

/* The binary, if the recorded one was found. */
struct object_file {
	char *path; /* NULL if not; then `failure` says why */
	struct error *failure;
	struct build_id build_id;
	char *id_text; /* the whole note, or else the recorded id */
	char *debuglink;
	uint32_t debuglink_crc;
	bool has_dwarf;
	/*
	 * The file was found by its inode, so its own build id counts, not the id listed for its
	 * path.
	 */
	bool is_mapped_inode;
	bool is_replaced; /* it may not be what was mapped, and no id can tell */
	/*
	 * The file was found by a build id that another file shares, and its layout does not fit
	 * the mapping.
	 */
	bool has_ambiguous_id;
	uint64_t entry;
	struct segment text;
	VECTOR(struct segment) segments;
	VECTOR(struct addr_range) plts;
	/* The memfd that `path` leads to, for this machine's vDSO or a member of an APK; or 0. */
	int memory_fd;
	uint64_t member_offset; /* where `path` begins in the APK that was mapped */
};

struct object_symbols {
	bool has_unverified_id; /* they are from a module's file that no build id vouches for */
	struct names names;
	char *debug_path; /* a separate debug file, or NULL */
	bool debug_has_dwarf;
	bool is_unreadable; /* a file with names is there, but could not be read */
	/* Without the binary's segments: what to add to an offset to get an ELF address. */
	uint64_t addr_shift;
};

struct object {
	const struct object_kind *kind;
	struct objects *objects;
	uint32_t number;
	const char *path;
	struct build_id recorded_id;
	bool shares_path, shares_id;	   /* see struct identity */
	struct perf_mmap mapping;	   /* its first executable mapping */
	const struct jit_listing *listing; /* of a dump or a perf map */

	struct task file_task, symbols_task, debug_task;
	struct object_file file;
	struct object_symbols symbols;
	atomic_int kept_fd; /* an open descriptor plus 1, or 0; see native_read() */
	struct task data_task;
	struct symbols data; /* its variables */
	/* A libdw handle is for one thread at a time. */
	pthread_mutex_t debug_lock, cfi_lock;
	struct debug_info *debug;
	struct native_cfi *cfi;
};

struct objects {
	const struct perf_file *file;
	const struct search *search;
	struct locator *locator;
	struct diagnostics *diagnostics;
	struct workers *workers;
	int32_t line_bias;
	bool is_this_kernel; /* by the recording's release and architecture */
	const char *release; /* may be NULL */
	struct object *kernel;
	struct kallsyms *kallsyms;
	atomic_uint kept_fds;

	pthread_mutex_t lock;	     /* for all below */
	VECTOR(struct object *) all; /* by number in `keys` */
	struct pool keys;
	VECTOR(struct object *) by_log;
	struct identities identities;
};

#define OPEN_SMALL_IMAGES 64

struct source_reader {
	struct jit_reader jit;
	struct window_set windows; /* of the dumps */
	struct perf_image_biases biases;
	struct open_image {
		const struct object *image;
		struct debug_info *debug; /* may be NULL */
	} open_images[OPEN_SMALL_IMAGES]; /* see image_debug_info() */
};

/* object.c */
struct object *object_new(struct objects *objects, const struct object_kind *kind,
			  const char *path);
void object_free(struct object *object);
struct debug_context object_debug_context(const struct object *object);

/* Each of these waits until its stage of loading has finished. */
const struct object_file *object_file(struct object *object);
const struct object_symbols *object_symbols(struct object *object);
bool object_is_unreadable(struct object *object);	     /* rather than found or missing */
struct debug_info *object_debug_info(struct object *object); /* NULL if there is none */

/*
 * image.c. A recording can have more small images than may be open at once, so a small image keeps
 * only its symbols. A reader caches the DWARF of a few images, each until another image needs its
 * slot.
 */
bool is_small_image(struct object *object);
struct debug_info *image_debug_info(struct object *image, struct source_reader *reader);

/* data.c */
void load_data_symbols(struct task *task);

/* native.c: what serves every kind that is an ELF file. */
bool object_elf_addr(struct object *object, uint64_t offset, uint64_t *elf_addr);
void native_read_symbols(struct object *object); /* the table still needs names_finish() */
void native_finish_symbols(struct object *object);
bool native_explain_missing(const struct object *object); /* false if it is not missing */
bool native_symbol(struct object *object, uint64_t offset, struct object_symbol *symbol);
enum why_unnamed native_why_unnamed(struct object *object);
void native_sources(struct object *object, struct source_reader *reader, uint64_t offset,
		    bool with_lines, struct source_frames *frames);
size_t native_read(struct object *object, uint64_t offset, void *bytes, size_t size);
struct build_id native_id(struct object *object);

/* native_cfi.c. native_rule() also tries .debug_frame. */
struct unwind_rule *native_eh_frame_rule(struct object *object, const struct rule_request *request);
struct unwind_rule *native_rule(struct object *object, const struct rule_request *request);
void native_cfi_free(struct native_cfi *cfi);

/* Whether its file is there, and is a Windows library, as those that .NET has precompiled are. */
static inline bool object_is_pe_file(const struct object *object)
{
	return object->file.failure && object->file.failure->system_error == ENOEXEC &&
	       ends_with(object->path, ".dll");
}
