/*
 * A share is no limit: it counts only when a level is full, and then the one furthest over it pays.
 * That is all it takes to lend an idle share and to win it back.
 */
#include "cache.h"
#include "ssd.h"

struct cache cache;

static bool may_use(const struct account *container, enum dd_level level)
{
	if (level == DD_SSD && !cache.settings.hybrid && container->at[DD_MEMORY].open)
		return false;
	return cache.account.at[level].open && container->parent->at[level].weight && container->at[level].weight;
}

static int64_t part(const struct account *account, enum dd_level level, int64_t weights)
{
	return account->at[level].open ? account->parent->at[level].share * account->at[level].weight / weights : 0;
}

static void reshare_level(enum dd_level level)
{
	struct level *whole = &cache.account.at[level];
	whole->share = level == DD_SSD && ssd_fault() ? 0 : cache.settings.size[level] * cache.settings.upper_ppm / MILLION;
	whole->open = whole->share > 0;

	int64_t vm_weights = 0, container_weights[MAX_VMS] = {0};
	for (int v = 0; v < cache.vm_count; v++) {
		struct vm *vm = cache.vms[v];
		for (int c = 0; c < vm->container_count; c++) {
			struct account *container = &vm->containers[c].account;
			container->at[level].open = may_use(container, level);
			container_weights[v] += container->at[level].open * container->at[level].weight;
		}
		vm->account.at[level].open = container_weights[v] > 0;
		vm_weights += vm->account.at[level].open * vm->account.at[level].weight;
	}
	for (int v = 0; v < cache.vm_count; v++) {
		struct vm *vm = cache.vms[v];
		vm->account.at[level].share = part(&vm->account, level, vm_weights);
		for (int c = 0; c < vm->container_count; c++) {
			struct account *container = &vm->containers[c].account;
			container->at[level].share = part(container, level, container_weights[v]);
		}
	}
}

void reshare(void)
{
	reshare_level(DD_MEMORY);
	reshare_level(DD_SSD);
}

static int64_t excess(const struct account *account, enum dd_level level)
{
	return account->at[level].used - account->at[level].share;
}

/*
 * Among the containers that `qualify`, first the VM and then the container whose excess at `level`,
 * times `sign`, is greatest. A tie goes to the one that came first.
 */
static struct container *choose(bool (*qualifies)(const struct account *, enum dd_level), enum dd_level level, int sign)
{
	struct container *chosen = NULL;
	for (int v = 0; v < cache.vm_count; v++) {
		struct vm *vm = cache.vms[v];
		if (chosen && sign * excess(&vm->account, level) <= sign * excess(chosen->account.parent, level))
			continue;
		struct container *best = NULL;
		for (struct container *next = vm->containers; next < vm->containers + vm->container_count; next++)
			if (qualifies(&next->account, level) &&
			    (!best || sign * excess(&next->account, level) > sign * excess(&best->account, level)))
				best = next;
		chosen = best ?: chosen;
	}
	return chosen;
}

static bool has_pages(const struct account *container, enum dd_level level)
{
	return container->at[level].used;
}

static bool can_rise_to(const struct account *container, enum dd_level level)
{
	return container->at[level].open && container->at[DD_SSD].used;
}

static bool is_stranded(const struct account *container, enum dd_level level)
{
	return container->at[level].used && !container->at[level].open;
}

struct container *furthest_over(enum dd_level level)
{
	return choose(has_pages, level, 1);
}

/* One with pages at a level that it may no longer use. */
struct container *stranded_at(enum dd_level level)
{
	return choose(is_stranded, level, 1);
}

struct container *next_to_promote(void)
{
	const struct settings *settings = &cache.settings;
	const struct level *memory = &cache.account.at[DD_MEMORY];
	/* Promotion must not undo a batch of demotions. */
	bool has_room = memory->used + settings->promotion_gap < settings->size[DD_MEMORY] &&
			memory->used + (int64_t)settings->batch < memory->share;
	return settings->hybrid && has_room && !ssd_fault() ? choose(can_rise_to, DD_MEMORY, -1) : NULL;
}
