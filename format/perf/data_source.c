// SPDX-License-Identifier: GPL-2.0-only
#include "format/perf/data_source.h"

/* Where each field of the kernel's union perf_mem_data_src begins. */
enum {
	AT_OPERATION = 0,
	AT_LEVEL = 5,
	AT_SNOOP = 19,
	AT_LOCK = 24,
	AT_TLB = 26,
	AT_LEVEL_NUMBER = 33,
	AT_REMOTE = 37,
	AT_MORE_SNOOP = 38,
	AT_BLOCK = 40,
	AT_HOPS = 43,
};

/* The first bits of a field. Only the level and the TLB have the last two. */
enum {
	NOT_AVAILABLE = 1,
	HIT = 2,
	MISS = 4
};

#define NO_LEVEL_NUMBER 15

/* Appends the names of the bits that are set; false if there is none. */
static bool put_names(struct buffer *b, uint64_t bits, const char *const *names, const char *joint)
{
	bool any = false;

	for (; *names; names++, bits >>= 1) {
		if (bits & 1)
			buffer_printf(b, "%s%s", any ? joint : "", *names);
		any |= bits & 1;
	}
	return any;
}

static const char *operation_name(uint64_t bits)
{
	static const char *const names[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC", "No" };

	return names[__builtin_ctzll(bits | 1 << (ARRAY_SIZE(names) - 1))];
}

static void put_numbered_level(struct buffer *b, uint64_t source, unsigned number)
{
	static const char *const names[NO_LEVEL_NUMBER] = {
		NULL,	"L1",	    "L2",  "L3",  "L4",	       "L2 MHB",  "Memory-side Cache",
		NULL,	"Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
		"PMEM",
	};
	static const char *const hops[8] = { NULL, "core, same node ", "node, same socket ",
					     "socket, same board ", "board " };

	buffer_text(b, source >> AT_REMOTE & 1 ? "Remote " : "");
	buffer_text(b, hops[source >> AT_HOPS & 7] ?: "");
	if (names[number])
		buffer_text(b, names[number]);
	else
		buffer_printf(b, "Unknown level %u", number);
}

/* Newer kernels give a number, and older ones a bit for each level. */
static void put_level(struct buffer *b, uint64_t source)
{
	static const char *const names[] = {
		"L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
		NULL,
	};
	unsigned number = source >> AT_LEVEL_NUMBER & 15;
	uint64_t bits = source >> AT_LEVEL;

	if (number && number != NO_LEVEL_NUMBER) {
		put_numbered_level(b, source, number);
	} else if (!put_names(b, bits >> 3, names, " or ")) {
		buffer_text(b, "N/A");
		return;
	}
	buffer_text(b, bits & HIT ? " hit" : bits & MISS ? " miss" : " ");
}

static void put_snoop(struct buffer *b, uint64_t source)
{
	static const char *const names[] = { "None", "Hit", "Miss", "HitM", "Fwd", "Peer", NULL };
	uint64_t bits = (source >> (AT_SNOOP + 1) & 15) | source >> AT_MORE_SNOOP << 4;

	if (!put_names(b, bits, names, " or "))
		buffer_text(b, "N/A");
}

static void put_tlb(struct buffer *b, uint64_t bits)
{
	static const char *const names[] = { "L1", "L2", "Walker", "Fault", NULL };

	if (!put_names(b, bits >> 3, names, " or "))
		buffer_text(b, "N/A");
	buffer_text(b, bits & HIT ? " hit" : "");
	buffer_text(b, bits & MISS ? " miss" : "");
}

void data_source_put_part(struct buffer *b, uint64_t source, enum data_source_part part)
{
	static const char *const blocks[] = { "Data", "Addr", NULL };

	switch (part) {
	case DATA_OPERATION:
		buffer_text(b, operation_name(source >> AT_OPERATION));
		break;
	case DATA_LEVEL:
		put_level(b, source);
		break;
	case DATA_SNOOP:
		put_snoop(b, source);
		break;
	case DATA_TLB:
		put_tlb(b, source >> AT_TLB);
		break;
	case DATA_LOCK:
		buffer_text(b, source >> AT_LOCK & NOT_AVAILABLE ? "N/A"
			       : source >> AT_LOCK & 2		 ? "Yes"
								 : "No");
		break;
	case DATA_BLOCK:
		if (source >> AT_BLOCK & NOT_AVAILABLE ||
		    !put_names(b, source >> (AT_BLOCK + 1), blocks, " "))
			buffer_text(b, "N/A");
	}
}

void data_source_put(struct buffer *b, uint64_t source)
{
	static const char *const tags[] = { "|OP ", "|LVL ", "|SNP ", "|TLB ", "|LCK ", "|BLK  " };

	for (size_t part = 0; part < ARRAY_SIZE(tags); part++) {
		buffer_text(b, tags[part]);
		data_source_put_part(b, source, part);
	}
}

void page_size_put(struct buffer *b, uint64_t size)
{
	const char *unit = "BKMG";

	if (!size) {
		buffer_text(b, "N/A");
		return;
	}
	for (; size >= 1024 && unit[1]; unit++)
		size /= 1024;
	buffer_decimal(b, size, 0, 0);
	buffer_u8(b, *unit);
}
