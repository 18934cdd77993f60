// SPDX-License-Identifier: GPL-2.0-only
#include "util/query/account.h"

enum name_gap {
	GAP_UNMAPPED,
	GAP_GENERATED,
	GAP_KERNEL,
	GAP_NO_OBJECT,
	GAP_STRIPPED,
	GAP_NO_SYMBOL,
};

const struct stop_kind name_gaps[] = {
	[GAP_UNMAPPED] = { "unmapped", "no code is mapped there",
			   "it is a guest's, or its mapping was lost" },
	[GAP_GENERATED] = { "generated", "no jitdump or perf map lists the code",
			    "see pjit-runtimes(7)" },
	[GAP_KERNEL] = { "no-kernel-symbols", "the kernel's symbols are not here",
			 "give them with --kallsyms or --vmlinux" },
	[GAP_NO_OBJECT] = { "no-object", "the recorded file is not here",
			    "give its root with --symfs" },
	[GAP_STRIPPED] = { "stripped", "the file is stripped",
			   "install its debug package, or use --debug-dir or DEBUGINFOD_URLS" },
	[GAP_NO_SYMBOL] = { "no-symbol", "no symbol covers the address",
			    "it is padding, a stub or data" },
};

static enum name_gap gap_in(struct object *object)
{
	if (!object)
		return GAP_UNMAPPED;
	if (object->kind == OBJECT_ANONYMOUS)
		return GAP_GENERATED;

	const struct object_symbols *symbols = object_symbols(object);

	if (object_is_kernel(object))
		return symbols->names.table.count ? GAP_NO_SYMBOL : GAP_KERNEL;
	if (!object->file.path)
		return GAP_NO_OBJECT;
	return symbols->names.is_stripped ? GAP_STRIPPED : GAP_NO_SYMBOL;
}

/* A broken chain ends in noise, so the object to blame is the last one before that. */
static const char *last_object(struct symbolizer *symbolizer, struct stack stack, enum stop stop)
{
	const char *dso = NULL;

	if (stop == STOP_DEPTH_LIMIT || stop == STOP_STACK_COPY || stop >= STOP_DEFERRED_MISSING)
		return NULL; /* no object is to blame */
	for (size_t i = stack.count; !dso && i--;)
		dso = frame_dso(symbolizer, stack.frames[i]);
	return dso;
}

static int compare_shortfalls(const void *left, const void *right)
{
	const struct shortfall *a = left, *b = right;

	return compare_u64(b->samples, a->samples) ?: compare_u64(a->key.reason, b->key.reason)
		       ?: strcmp(a->key.dso ?: "", b->key.dso ?: "");
}

static void count_leaf(struct account *account, struct symbolizer *symbolizer, uint32_t frame,
		       uint64_t samples)
{
	/* JIT code always has a name, and looking at it would only cost. */
	const struct function *leaf = frame_code(frame_at(symbolizer->frames, frame))
					      ? NULL
					      : function_of(symbolizer, frame);

	if (!leaf || leaf->name)
		account->named += samples;
	else
		table_get(&account->unnamed,
			  (struct shortfall_key){ leaf->dso, gap_in(leaf->key.object) })
			->samples += samples;
}

void account_fill(struct account *account, const struct profile *profile,
		  struct symbolizer *symbolizer, uint32_t event)
{
	vector_each(entry, &profile->entries) {
		struct stack stack = profile_stack(profile, entry);

		profile_look_ahead(profile, symbolizer->frames, entry);
		if (entry->key.event != event)
			continue;

		enum stop stop = stack_stop(symbolizer, stack);

		account->samples += entry->samples;
		account->has_call_chains |= stop != STOP_NO_CALL_CHAIN;
		if (stop == STOP_ROOT)
			account->whole += entry->samples;
		else
			table_get(&account->cut,
				  (struct shortfall_key){ last_object(symbolizer, stack, stop),
							  stop })
				->samples += entry->samples;
		if (stack.count)
			count_leaf(account, symbolizer, stack.frames[0], entry->samples);
	}
	vector_sort(&account->cut, compare_shortfalls);
	vector_sort(&account->unnamed, compare_shortfalls);
}

void account_free(struct account *account)
{
	table_free(&account->cut);
	table_free(&account->unnamed);
}
