#include "table.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#define FIRST_WIDTH 16

void *allocate(size_t bytes)
{
	void *memory = calloc(1, bytes);
	if (!memory)
		errx(1, "out of memory");
	return memory;
}

static struct entry **bucket(const struct table *table, struct key key)
{
	uint64_t hash = table->seed;
	for (int i = 0; i < 3; i++) {
		__uint128_t product = (__uint128_t)(hash ^ key.words[i]) * 0x9e3779b97f4a7c15;
		hash = product ^ product >> 64;
	}
	return &table->buckets[hash & (table->width - 1)];
}

struct entry *table_find(const struct table *table, struct key key)
{
	struct entry *entry = table->count ? *bucket(table, key) : NULL;
	while (entry && memcmp(&entry->key, &key, sizeof key))
		entry = entry->next;
	return entry;
}

static void widen(struct table *table)
{
	struct table wider = {.width = table->width ? 2 * table->width : FIRST_WIDTH};
	wider.buckets = allocate(wider.width * sizeof *wider.buckets);
	if (getrandom(&wider.seed, sizeof wider.seed, 0) < 0)
		err(1, "getrandom");
	for (size_t i = 0; i < table->width; i++)
		for (struct entry *entry = table->buckets[i], *next; entry; entry = next) {
			next = entry->next;
			table_add(&wider, entry);
		}
	free(table->buckets);
	*table = wider;
}

void table_add(struct table *table, struct entry *entry)
{
	if (table->count == table->width)
		widen(table);
	struct entry **first = bucket(table, entry->key);
	entry->next = *first;
	*first = entry;
	table->count++;
}

void table_remove(struct table *table, struct entry *entry)
{
	struct entry **link = bucket(table, entry->key);
	while (*link != entry)
		link = &(*link)->next;
	*link = entry->next;
	table->count--;
}
