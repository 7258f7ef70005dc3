#include "control.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "guest.h"
#include "ssd.h"

#define MAX_PAGES (1ull << 31)
#define MAX_BATCH 4096
#define MAX_LATENCY_US 100000
#define NUMBER " %18" SCNu64
#define TRUTH(value) ((value) ? "true" : "false")

static const char *const level_names[DD_LEVELS] = {"memory", "ssd"};

/* Each command returns NULL, or why it changed nothing. */
static const char *set(const char *words, const char *ssd_folder)
{
	static char refusal[160];
	struct settings wanted;
	char mode[16], extra;
	if (sscanf(words, NUMBER NUMBER " %15s" NUMBER NUMBER NUMBER NUMBER " %c", &wanted.size[DD_MEMORY],
		   &wanted.size[DD_SSD], mode, &wanted.upper_ppm, &wanted.promotion_gap, &wanted.batch,
		   &wanted.ssd_latency_us, &extra) != 7)
		return "usage: set MEMORY SSD MODE UPPER_PPM PROMOTION_GAP BATCH SSD_LATENCY_US";
	wanted.hybrid = !strcmp(mode, "hybrid");
	if (!wanted.hybrid && strcmp(mode, "exclusive"))
		return "the mode must be hybrid or exclusive";
	if (wanted.size[DD_MEMORY] > MAX_PAGES || wanted.size[DD_SSD] > MAX_PAGES || wanted.promotion_gap > MAX_PAGES)
		return "a size must be from 0 to 8 TiB";
	if (!wanted.upper_ppm || wanted.upper_ppm > MILLION)
		return "the upper threshold must be above 0 and at most 1";
	if (!wanted.batch || wanted.batch > MAX_BATCH)
		return "a batch must be from 1 to 4096 pages";
	if (wanted.ssd_latency_us > MAX_LATENCY_US)
		return "the SSD's latency must be from 0 to 0.1 s";
	const char *unfit = wanted.size[DD_SSD] ? ssd_prepare(ssd_folder, wanted.size[DD_SSD]) : NULL;
	if (unfit) {
		snprintf(refusal, sizeof refusal, "the SSD's folder will not do: %s", unfit);
		return refusal;
	}
	cache.settings = wanted;
	reshare();
	return NULL;
}

static const char *weigh_vm(const char *words, const char *socket_folder)
{
	char name[DD_NAME], space, extra;
	uint64_t weight[DD_LEVELS];
	if (sscanf(words, "%31[" DD_NAME_LETTERS "]%c" NUMBER NUMBER " %c", name, &space, &weight[DD_MEMORY],
		   &weight[DD_SSD], &extra) != 4 || space != ' ')
		return "usage: vm NAME MEMORY_WEIGHT SSD_WEIGHT";
	if (weight[DD_MEMORY] > DD_MAX_WEIGHT || weight[DD_SSD] > DD_MAX_WEIGHT)
		return "a weight must be from 0 to 10000";

	struct guest *guest = guests;
	while (guest < guests + cache.vm_count && strcmp(guest->vm->account.name, name))
		guest++;
	if (guest == guests + MAX_VMS)
		return "there can be at most 64 VMs";
	if (!guest->vm && !guest_add(socket_folder, name))
		return strerror(errno);
	for (int level = 0; level < DD_LEVELS; level++)
		guest->vm->account.at[level].weight = weight[level];
	reshare();
	return NULL;
}

static void print_field(const char *name, uint64_t value)
{
	printf("\"%s\":%" PRIu64 ",", name, value);
}

/* Leaves its object open. */
static void print_account(const struct account *account)
{
	putchar('{');
	for (int index = 0; index < DD_LEVELS; index++) {
		const struct level *level = &account->at[index];
		printf("\"%s\":{", level_names[index]);
		print_field(account->parent ? "weight" : "size", account->parent ? level->weight : cache.settings.size[index]);
		print_field("share", level->share);
		print_field("puts", level->events[PUT]);
		print_field("gets", level->events[GET]);
		print_field("flushes", level->events[FLUSH]);
		print_field("moved_in", level->events[MOVE_IN]);
		print_field("moved_out", level->events[MOVE_OUT] + level->events[EVICTION]);
		print_field("evictions", level->events[EVICTION]);
		printf("\"used\":%" PRId64 "},", level->used);
	}
	print_field("misses", account->misses);
	printf("\"refused\":%" PRIu64, account->refused);
}

static void print_guest(const struct guest *guest)
{
	printf("\"%s\":", guest->vm->account.name);
	print_account(&guest->vm->account);
	printf(",\"connected\":%s,", TRUTH(guest->shared));
	print_field("bad_requests", guest->bad_requests);
	print_field("stalls", guest->stalls);
	printf("\"containers\":{");
	for (int number = 1, printed = 0; number < guest->vm->container_count; number++) {
		const struct account *container = &guest->vm->containers[number].account;
		if (!*container->name)
			continue;
		printf("%s\"%s\":", printed++ ? "," : "", container->name);
		print_account(container);
		putchar('}');
	}
	printf("}}");
}

static void print_counters(void)
{
	bool moving = cache_move_some();
	print_account(&cache.account);
	printf(",\"moving\":%s,\"ssd_fault\":\"%s\",\"vms\":{", TRUTH(moving), ssd_fault() ?: "");
	for (int v = 0; v < cache.vm_count; v++) {
		printf("%s", v ? "," : "");
		print_guest(&guests[v]);
	}
	puts("}}");
}

void obey(const char *line, const struct folders *folders)
{
	/* A guest does not ring for a few puts. They came first, and so count first. */
	guests_catch_up();

	if (!strcmp(line, "counters")) {
		print_counters();
	} else {
		const char *refusal = !strncmp(line, "set ", 4)  ? set(line + 4, folders->ssd)
				      : !strncmp(line, "vm ", 3) ? weigh_vm(line + 3, folders->sockets)
								 : "the commands are set, vm and counters";
		if (refusal)
			printf("{\"error\":\"%s\"}\n", refusal);
		else
			puts("{}");
	}
	fflush(stdout);
}
