// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbolize/scout.h"

struct scout scout_make(bool no_inline)
{
	return (struct scout){ source_reader_new(), .no_inline = no_inline };
}

void scout_free(struct scout *scout)
{
	source_reader_free(scout->reader);
	vector_free(&scout->sources);
}

static bool needs_sources(const struct scout *scout, enum detail detail)
{
	return detail == DETAIL_LINES || (detail == DETAIL_INLINED && !scout->no_inline);
}

bool scout_can_look(const struct scout *scout, const struct frame *frame, enum detail detail)
{
	bool with_sources = needs_sources(scout, detail);

	return frame->object && (with_sources || !object_listing(frame->object)) &&
	       object_is_loaded(frame->object, with_sources);
}

struct sighting scout_look(struct scout *scout, const struct frame *frame, enum detail detail)
{
	struct object *object = frame->object;
	struct sighting sighting = { 0 };

	scout->sources.count = 0;
	/* In a listing, the offset itself tells the function. */
	if (object && !object_listing(object))
		sighting.has_symbol = object_symbol(object, frame->offset, &sighting.symbol);
	if (object && needs_sources(scout, detail))
		object_sources(object, scout->reader, frame->offset, detail == DETAIL_LINES,
			       &scout->sources);
	sighting.sources = scout->sources.items;
	sighting.source_count = scout->sources.count;
	return sighting;
}
