// SPDX-License-Identifier: GPL-2.0-only
/*
 * A new view: which function calls which, for Graphviz. Calls below 1% of the whole are left out.
 *
 *	cc -shared -fPIC -o callgraph.so callgraph.c
 *	pjit report --plugin callgraph.so | dot -Tsvg >calls.svg
 */
#include <pjit/plugin.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct call {
	char *caller, *callee;
	uint64_t weight;
	uint64_t last_sample; /* recursion must not count one twice */
	struct call *next;
};

static void *by_names;
static struct call *calls;
static uint64_t sample_count, total;

static int compare_calls(const void *left, const void *right)
{
	const struct call *a = (const struct call *)left, *b = (const struct call *)right;
	int order = strcmp(a->caller, b->caller);

	return order ? order : strcmp(a->callee, b->callee);
}

/* NULL if memory runs out. pjit's strings last only for one call, so a new one gets copies. */
static struct call *call_between(const char *caller, const char *callee)
{
	struct call wanted = { (char *)caller, (char *)callee, 0, 0, calls };
	struct call **known = (struct call **)tfind(&wanted, &by_names, compare_calls);
	struct call *call = known ? *known : (struct call *)malloc(sizeof(*call));

	if (known || !call)
		return call;
	*call = wanted;
	calls = call;
	call->caller = strdup(caller);
	call->callee = strdup(callee);
	return call->caller && call->callee && tsearch(call, &by_names, compare_calls) ? call
										       : NULL;
}

static int count_calls(const struct pjit_host *host, void *data, const struct pjit_sample *sample)
{
	const struct pjit_frame *callee = host->frame(host, 0), *caller;

	(void)data;
	sample_count++;
	total += sample->weight;
	for (size_t i = 1; (caller = host->frame(host, i)); i++, callee = caller) {
		struct call *call = call_between(caller->func ? caller->func : "?",
						 callee->func ? callee->func : "?");

		if (!call)
			return host->fail(host, "out of memory");
		call->weight += call->last_sample == sample_count ? 0 : sample->weight;
		call->last_sample = sample_count;
	}
	return 0;
}

static void print_quoted(const struct pjit_host *host, const char *name)
{
	host->print(host, "\"");
	while (*name) {
		size_t plain = strcspn(name, "\"\\\n");

		host->print(host, "%.*s", (int)plain, name);
		name += plain;
		if (*name)
			host->print(host, "\\%c", *name == '\n' ? 'n' : *name);
		name += *name != 0;
	}
	host->print(host, "\"");
}

static int print_graph(const struct pjit_host *host, void *data)
{
	(void)data;
	host->print(host, "digraph calls {\n\tnode [shape=box];\n");
	for (const struct call *call = calls; call && total; call = call->next) {
		double share = 100.0 * (double)call->weight / (double)total;

		if (share < 1)
			continue;
		host->print(host, "\t");
		print_quoted(host, call->caller);
		host->print(host, " -> ");
		print_quoted(host, call->callee);
		host->print(host, " [label=\"%.1f%%\", penwidth=%.1f];\n", share, 1 + share / 20);
	}
	host->print(host, "}\n");
	return 0;
}

const struct pjit_plugin pjit_plugin = {
	PJIT_PLUGIN_HEAD,
	.flags = PJIT_PLUGIN_IS_VIEW,
	.sample = count_calls,
	.finish = print_graph,
};
