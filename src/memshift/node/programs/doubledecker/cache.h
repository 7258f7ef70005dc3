/* The cache: who holds which pages (pages.c), and who is entitled to how many (shares.c). Sizes are pages. */
#pragma once
#include <stdbool.h>
#include <sys/queue.h>

#include "protocol.h"
#include "table.h"

#define MAX_VMS 64
#define MILLION 1000000

struct settings {
	uint64_t size[DD_LEVELS];
	bool hybrid;
	uint64_t upper_ppm;      /* the part of a level that may fill */
	uint64_t promotion_gap;  /* promotion leaves this much of the memory level free */
	uint64_t batch;          /* how many pages leave a level that is over its threshold */
	uint64_t ssd_latency_us; /* the least that a get from the SSD takes */
};

/* What pages come and go by. Eviction is counted apart from the moves between levels. */
enum event { PUT, MOVE_IN, GET, FLUSH, MOVE_OUT, EVICTION, EVENTS };

/* What the whole cache, each VM and each container have in common. */
struct account {
	struct account *parent;
	char name[DD_NAME];
	uint64_t misses, refused;
	struct level {
		uint32_t weight;
		bool open; /* whether the account may have pages here */
		int64_t share, used;
		uint64_t events[EVENTS];
	} at[DD_LEVELS];
};

struct container {
	struct account account;
	TAILQ_HEAD(ages, page) pages[DD_LEVELS]; /* oldest first */
};

struct vm {
	struct account account;
	struct container containers[DD_CONTAINERS];
	int container_count; /* one more than the highest number in use */
	LIST_HEAD(, file) files;
};

extern struct cache {
	struct settings settings;
	struct account account; /* its share of a level is that level's upper threshold */
	struct vm *vms[MAX_VMS];
	int vm_count;
} cache;

/* shares.c. Call `reshare` after any change to the settings or to a weight. */
void reshare(void);
struct container *furthest_over(enum dd_level level);
struct container *next_to_promote(void);
struct container *stranded_at(enum dd_level level);

/* pages.c */
struct vm *cache_add_vm(const char *name);
void cache_configure(struct vm *vm, int number, const struct dd_config *config);
void cache_put(struct vm *vm, int number, const struct dd_range *range, const void *data);
uint32_t cache_get(struct vm *vm, int number, const struct dd_range *range, __u8 (*into)[DD_PAGE], bool *from_ssd);
void cache_flush(struct vm *vm, const struct dd_range *range);
void cache_unmount(struct vm *vm, uint64_t fs);
void cache_flush_all(struct vm *vm);
void cache_forget_guest(struct vm *vm);

/* Moves a few pages toward where the settings want them. Returns whether it moved any. */
bool cache_move_some(void);
