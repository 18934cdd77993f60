// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/elf/symbols.h"

#include "format/io/path.h"

/* This limit keeps a file with deeply nested symbols from making each lookup slow. */
#define DEEPEST_NESTING 16
#define RADIX_BITS 9
#define FEWEST_FOR_RADIX 256

/* Labels that assemblers leave behind, and ARM's marks between code and data. */
static bool is_label(const char *name)
{
	return *name == '$' || starts_with(name, ".L") || starts_with(name, ".annobin");
}

/* GHC gives its functions the type of data, and much assembly code gives them no type. */
bool symbol_may_be_code(const GElf_Sym *entry)
{
	int type = GELF_ST_TYPE(entry->st_info);

	return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE ||
		type == STT_OBJECT) &&
	       entry->st_shndx != SHN_UNDEF && entry->st_shndx < SHN_LORESERVE;
}

void symbols_add_entry(struct symbols *symbols, const struct binary *file, const GElf_Sym *entry,
		       const char *name, uint64_t bound)
{
	int type = GELF_ST_TYPE(entry->st_info);
	bool marks_thumb = file->header.e_machine == EM_ARM && type == STT_FUNC;
	uint64_t addr = entry->st_value & ~(uint64_t)marks_thumb;

	if (!name || !*name || ((type == STT_NOTYPE || type == STT_OBJECT) && is_label(name)))
		return;
	vector_push(symbols,
		    (struct symbol){
			    .addr = addr,
			    .end = entry->st_size ? saturating_add(addr, entry->st_size) : bound,
			    .name = name,
			    .binding = GELF_ST_BIND(entry->st_info),
			    .is_sized = entry->st_size != 0,
			    .is_data = type == STT_OBJECT,
		    });
}

static void add_elf_symbol(struct symbols *symbols, const struct binary *file, size_t names,
			   const GElf_Sym *entry)
{
	GElf_Shdr section;

	if (!symbol_may_be_code(entry) ||
	    !gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return;
	/* A kernel module's sections all start at 0, and its mapping starts with .text. */
	if (file->header.e_type == ET_REL &&
	    strcmp(binary_section_name(file, &section), ".text") != 0)
		return;
	symbols_add_entry(symbols, file, entry, elf_strptr(file->elf, names, entry->st_name),
			  section.sh_addr + section.sh_size);
}

bool symbols_add_elf(struct symbols *symbols, const struct binary *file, uint32_t section_type)
{
	GElf_Shdr header;
	GElf_Sym entry;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != section_type)
			continue;

		Elf_Data *data = elf_getdata(section, NULL);

		for (int i = 1; data && gelf_getsym(data, i, &entry); i++)
			add_elf_symbol(symbols, file, header.sh_link, &entry);
		return data != NULL;
	}
	return false;
}

/* "cfree@GLIBC_2.2.5" is kept for old programs; the current version has "@@". */
static bool is_obsolete(const char *name)
{
	const char *at = strchr(name, '@');

	return at && at[1] != '@';
}

/*
 * Sorts the better name first. `write` is a weak alias of `__write`, so leading underscores count
 * before the binding does.
 */
static int compare_aliases(const struct symbol *a, const struct symbol *b)
{
	return compare_u64(b->is_sized, a->is_sized) ?: compare_u64(a->is_data, b->is_data)
		       ?: compare_u64(is_obsolete(a->name), is_obsolete(b->name))
		       ?: compare_u64(strspn(a->name, "_"), strspn(b->name, "_"))
		       ?: compare_u64(a->binding == STB_LOCAL, b->binding == STB_LOCAL)
		       ?: compare_u64(a->binding == STB_WEAK, b->binding == STB_WEAK)
		       ?: compare_u64(strcspn(a->name, "@"), strcspn(b->name, "@"))
		       ?: strcmp(a->name, b->name);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare_u64(a->addr, b->addr) ?: compare_aliases(a, b);
}

static const struct symbol *enclosing(const struct symbols *symbols, size_t number, uint64_t addr)
{
	for (int depth = 0; number && depth < DEEPEST_NESTING; depth++) {
		const struct symbol *symbol = &symbols->items[number - 1];

		if (addr < symbol->end)
			return symbol;
		number = symbol->enclosing;
	}
	return NULL;
}

/* Drops aliases and labels, ends the symbols without a size, and links those that nest. */
static void drop_aliases_and_set_ends(struct symbols *symbols, struct symbols *aliases)
{
	size_t kept = 0;

	vector_each(symbol, symbols) {
		struct symbol *previous = kept ? &symbols->items[kept - 1] : NULL;

		if (previous && previous->addr == symbol->addr) {
			if (symbol->is_sized)
				previous->end = max_u64(previous->end, symbol->end);
			if (symbol->is_sized && aliases)
				vector_push(aliases, *symbol);
			continue;
		}
		if (previous && !previous->is_sized)
			previous->end = min_u64(previous->end, symbol->addr);

		const struct symbol *outer = enclosing(symbols, kept, symbol->addr);

		/* A label inside a function is no function. */
		if (outer && !symbol->is_sized)
			continue;
		symbol->enclosing = outer ? outer - symbols->items + 1 : 0;
		symbols->items[kept++] = *symbol;
	}
	symbols->count = kept;
}

/*
 * A large program has hundreds of thousands of symbols, and all other work waits for them, so this
 * uses a radix sort.
 */
static void sort(struct symbols *symbols)
{
	if (symbols->count < FEWEST_FOR_RADIX) {
		vector_sort(symbols, compare_symbols);
		return;
	}

	struct symbol *from = symbols->items, *to = must_alloc(symbols->capacity * sizeof(*to));
	uint64_t differing = 0;

	vector_each(symbol, symbols)
		differing |= symbol->addr ^ from->addr;
	while (differing) {
		const uint64_t mask = (1 << RADIX_BITS) - 1;
		int shift = __builtin_ctzll(differing);
		size_t starts[(1 << RADIX_BITS) + 1] = { 0 };
		struct symbol *sorted = to;

		for (size_t i = 0; i < symbols->count; i++)
			starts[(from[i].addr >> shift & mask) + 1]++;
		for (size_t digit = 0; digit < mask; digit++)
			starts[digit + 1] += starts[digit];
		for (size_t i = 0; i < symbols->count; i++)
			to[starts[from[i].addr >> shift & mask]++] = from[i];
		to = from;
		from = sorted;
		differing &= ~(mask << shift);
	}
	free(to);
	symbols->items = from;
	for (size_t first = 0, end = 1; first < symbols->count; first = end++) {
		while (end < symbols->count && from[end].addr == from[first].addr)
			end++;
		if (end - first > 1)
			qsort(from + first, end - first, sizeof(*from), compare_symbols);
	}
}

void symbols_finish_with_aliases(struct symbols *symbols, struct symbols *aliases)
{
	sort(symbols);
	drop_aliases_and_set_ends(symbols, aliases);
}

void symbols_finish(struct symbols *symbols)
{
	symbols_finish_with_aliases(symbols, NULL);
}

void symbols_merge(struct symbols *symbols, struct symbols *more)
{
	size_t old = symbols->count;

	if (!more->count) {
		vector_free(more);
		return;
	}
	vector_sort(more, compare_symbols);
	vector_reserve(symbols, old + more->count);
	symbols->count += more->count;
	for (size_t at = symbols->count; more->count;) {
		bool old_is_later = old && symbols->items[old - 1].addr >= vector_last(more)->addr;

		symbols->items[--at] =
			old_is_later ? symbols->items[--old] : more->items[--more->count];
	}
	vector_free(more);
	drop_aliases_and_set_ends(symbols, NULL);
}

/*
 * A table can be far larger than the cache, so the binary search prefetches both entries that its
 * next step may read.
 */
const struct symbol *symbols_find(const struct symbols *symbols, uint64_t addr)
{
	const struct symbol *low = symbols->items;

	if (!symbols->count)
		return NULL;
	for (size_t left = symbols->count; left > 1; left -= left / 2) {
		__builtin_prefetch(low + left / 4);
		__builtin_prefetch(low + left / 2 + left / 4);
		low += low[left / 2].addr <= addr ? left / 2 : 0;
	}
	return enclosing(symbols, low - symbols->items + (low->addr <= addr), addr);
}
