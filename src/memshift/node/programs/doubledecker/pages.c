/* Every key starts from the VM that the request came from, so no request can name another VM's page. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "cache.h"
#include "frames.h"
#include "ssd.h"

struct file {
	struct entry entry; /* VM, file system, inode */
	LIST_ENTRY(file) in_vm;
	LIST_HEAD(, page) pages;
	uint64_t page_count;
	uint64_t highest; /* no page lies beyond this index */
};

struct page {
	struct entry entry; /* file, index */
	LIST_ENTRY(page) in_file;
	TAILQ_ENTRY(page) by_age;
	struct container *owner;
	void *data; /* NULL on the SSD */
	uint32_t slot;
};

static struct table files, pages;

static struct key file_key(struct vm *vm, const struct dd_range *range)
{
	return (struct key){{(uintptr_t)vm, range->fs, range->inode}};
}

static struct key page_key(struct file *file, uint64_t index)
{
	return (struct key){{(uintptr_t)file, index}};
}

static struct file *find_file(struct vm *vm, const struct dd_range *range)
{
	return (struct file *)table_find(&files, file_key(vm, range));
}

static struct page *find_page(struct file *file, uint64_t index)
{
	return (struct page *)table_find(&pages, page_key(file, index));
}

static enum dd_level level_of(const struct page *page)
{
	return page->data ? DD_MEMORY : DD_SSD;
}

static void count(struct page *page, enum event event, int change)
{
	for (struct account *account = &page->owner->account; account; account = account->parent) {
		account->at[level_of(page)].events[event]++;
		account->at[level_of(page)].used += change;
	}
}

static void enter_level(struct page *page, enum dd_level level, const void *data, enum event event)
{
	if (level == DD_MEMORY)
		page->data = memcpy(frame_take(), data, DD_PAGE);
	else
		page->slot = ssd_write(data);
	/* What rises from the SSD is older than what never left memory. */
	if (level == DD_MEMORY && event == MOVE_IN)
		TAILQ_INSERT_HEAD(&page->owner->pages[level], page, by_age);
	else
		TAILQ_INSERT_TAIL(&page->owner->pages[level], page, by_age);
	count(page, event, +1);
}

/* Returns the page's memory, if it had any, for the caller to release. */
static void *leave_level(struct page *page, enum event event)
{
	void *data = page->data;
	count(page, event, -1);
	TAILQ_REMOVE(&page->owner->pages[level_of(page)], page, by_age);
	if (!data)
		ssd_free(page->slot);
	page->data = NULL;
	return data;
}

/* A file goes with its last page. */
static void discard(struct page *page, enum event event)
{
	struct file *file = (struct file *)page->entry.key.words[0];
	frame_release(leave_level(page, event));
	table_remove(&pages, &page->entry);
	LIST_REMOVE(page, in_file);
	free(page);
	if (--file->page_count)
		return;
	table_remove(&files, &file->entry);
	LIST_REMOVE(file, in_vm);
	free(file);
}

static void close_faulty_ssd(void)
{
	if (ssd_fault() && cache.account.at[DD_SSD].open)
		reshare();
}

static bool relieve(enum dd_level level);

static void push_out_oldest(struct container *owner, enum dd_level level)
{
	struct page *page = TAILQ_FIRST(&owner->pages[level]);
	if (level == DD_SSD || !cache.settings.hybrid || !owner->account.at[DD_SSD].open) {
		discard(page, EVICTION);
		return;
	}
	void *data = leave_level(page, MOVE_OUT);
	enter_level(page, DD_SSD, data, MOVE_IN);
	frame_release(data);
	relieve(DD_SSD);
}

/* Takes one batch from a level that is over its upper threshold. */
static bool relieve(enum dd_level level)
{
	close_faulty_ssd();
	const struct level *whole = &cache.account.at[level];
	if (whole->used <= whole->share)
		return false;
	for (uint64_t i = 0; i < cache.settings.batch && whole->used; i++)
		push_out_oldest(furthest_over(level), level);
	return true;
}

void cache_put(struct vm *vm, int number, const struct dd_range *range, const void *data)
{
	/* Even a put that is refused outdates the copy that we have. */
	cache_flush(vm, range);

	struct container *owner = &vm->containers[number];
	enum dd_level level = owner->account.at[DD_MEMORY].open ? DD_MEMORY : DD_SSD;
	if (!owner->account.at[level].open) {
		for (struct account *account = &owner->account; account; account = account->parent)
			account->refused++;
		return;
	}

	struct file *file = find_file(vm, range);
	if (!file) {
		file = allocate(sizeof *file);
		file->entry.key = file_key(vm, range);
		table_add(&files, &file->entry);
		LIST_INSERT_HEAD(&vm->files, file, in_vm);
	}
	struct page *page = allocate(sizeof *page);
	page->entry.key = page_key(file, range->first);
	page->owner = owner;
	table_add(&pages, &page->entry);
	LIST_INSERT_HEAD(&file->pages, page, in_file);
	file->page_count++;
	if (range->first > file->highest)
		file->highest = range->first;
	enter_level(page, level, data, PUT);
	relieve(level);
}

/* Returns a bit for each page found. A hit counts for the page's owner, and a miss for the one who asks. */
uint32_t cache_get(struct vm *vm, int number, const struct dd_range *range, __u8 (*into)[DD_PAGE], bool *from_ssd)
{
	struct file *file = find_file(vm, range);
	struct page *found[DD_LANE_PAGES];
	int wanted = range->last - range->first + 1;

	for (int i = 0; i < wanted; i++) {
		found[i] = find_page(file, range->first + i);
		if (found[i] && found[i]->data) {
			memcpy(into[i], found[i]->data, DD_PAGE);
		} else if (found[i]) {
			ssd_begin_read(found[i]->slot, into[i]);
			*from_ssd = true;
		}
	}
	bool ssd_works = ssd_finish_reads();
	close_faulty_ssd();

	uint32_t hits = 0;
	for (int i = 0; i < wanted; i++) {
		bool hit = found[i] && (found[i]->data || ssd_works);
		if (found[i])
			discard(found[i], hit ? GET : EVICTION);
		hits |= (uint32_t)hit << i;
		for (struct account *account = &vm->containers[number].account; account; account = account->parent)
			account->misses += !hit;
	}
	return hits;
}

static void flush_file(struct file *file, uint64_t first, uint64_t last)
{
	for (struct page *page = LIST_FIRST(&file->pages), *next; page; page = next) {
		next = LIST_NEXT(page, in_file);
		if (first <= page->entry.key.words[1] && page->entry.key.words[1] <= last)
			discard(page, FLUSH);
	}
}

void cache_flush(struct vm *vm, const struct dd_range *range)
{
	struct file *file = find_file(vm, range);
	/* ext4 flushes from a file's end whenever its size is set. */
	if (!file || range->first > file->highest)
		return;
	uint64_t span = range->last - range->first;
	if (span >= file->page_count) {
		flush_file(file, range->first, range->last);
		return;
	}
	/* The file has at least as many pages as the range, so it lasts until the final one. */
	for (uint64_t i = 0; i <= span; i++) {
		struct page *page = find_page(file, range->first + i);
		if (page)
			discard(page, FLUSH);
	}
}

void cache_unmount(struct vm *vm, uint64_t fs)
{
	for (struct file *file = LIST_FIRST(&vm->files), *next; file; file = next) {
		next = LIST_NEXT(file, in_vm);
		if (file->entry.key.words[1] == fs)
			flush_file(file, 0, UINT64_MAX);
	}
}

static void flush_container(struct container *container)
{
	for (int level = 0; level < DD_LEVELS; level++)
		while (!TAILQ_EMPTY(&container->pages[level]))
			discard(TAILQ_FIRST(&container->pages[level]), FLUSH);
}

void cache_flush_all(struct vm *vm)
{
	for (int number = 0; number < vm->container_count; number++)
		flush_container(&vm->containers[number]);
}

/* The counters stay. */
void cache_forget_guest(struct vm *vm)
{
	cache_flush_all(vm);
	for (int number = 0; number < vm->container_count; number++)
		for (int level = 0; level < DD_LEVELS; level++)
			vm->containers[number].account.at[level].weight = 0;
	reshare();
}

void cache_configure(struct vm *vm, int number, const struct dd_config *config)
{
	struct account *account = &vm->containers[number].account;
	if (strcmp(account->name, config->name)) {
		flush_container(&vm->containers[number]);
		*account = (struct account){.parent = &vm->account};
		strcpy(account->name, config->name);
	}
	for (int level = 0; level < DD_LEVELS; level++)
		account->at[level].weight = config->weight[level];
	if (number >= vm->container_count)
		vm->container_count = number + 1;
	reshare();
}

struct vm *cache_add_vm(const char *name)
{
	struct vm *vm = allocate(sizeof *vm);
	vm->account.parent = &cache.account;
	strcpy(vm->account.name, name);
	for (int number = 0; number < DD_CONTAINERS; number++) {
		vm->containers[number].account.parent = &vm->account;
		for (int level = 0; level < DD_LEVELS; level++)
			TAILQ_INIT(&vm->containers[number].pages[level]);
	}
	return cache.vms[cache.vm_count++] = vm;
}

static bool push_out_some(enum dd_level level)
{
	int steps = 0;
	for (struct container *owner; steps < DD_LANE_PAGES; steps++)
		if ((owner = stranded_at(level)))
			push_out_oldest(owner, level);
		else if (!relieve(level))
			break;
	return steps;
}

static bool promote_some(void)
{
	static const char blank[DD_PAGE];
	struct page *rising[DD_LANE_PAGES];
	int moved = 0;

	/* Each choice depends on the last, so the pages change level first and get their content together. */
	for (struct container *owner; moved < DD_LANE_PAGES && (owner = next_to_promote()); moved++) {
		struct page *page = rising[moved] = TAILQ_LAST(&owner->pages[DD_SSD], ages);
		leave_level(page, MOVE_OUT);
		enter_level(page, DD_MEMORY, blank, MOVE_IN);
		ssd_begin_read(page->slot, page->data);
	}
	if (!ssd_finish_reads())
		for (int i = 0; i < moved; i++)
			discard(rising[i], EVICTION);
	return moved;
}

bool cache_move_some(void)
{
	static uint64_t memory_size;
	if (push_out_some(DD_SSD) || push_out_some(DD_MEMORY) || promote_some())
		return true;
	/* A level that has shrunk gives its memory back to the host. */
	if (cache.settings.size[DD_MEMORY] < memory_size) {
		frames_trim();
		malloc_trim(0);
	}
	memory_size = cache.settings.size[DD_MEMORY];
	return false;
}
