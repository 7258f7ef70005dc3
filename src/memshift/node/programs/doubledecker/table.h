/* A hash table of entries that their owners embed. Guests choose the keys, so the hash has a secret seed. */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct key {
	uint64_t words[3];
};

struct entry {
	struct key key;
	struct entry *next;
};

struct table {
	struct entry **buckets;
	size_t width, count;
	uint64_t seed;
};

struct entry *table_find(const struct table *table, struct key key);
void table_add(struct table *table, struct entry *entry);
void table_remove(struct table *table, struct entry *entry);

/* Zeroed memory. Without it the store ends, and its guests go on with misses. */
void *allocate(size_t bytes);
