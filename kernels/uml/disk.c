// SPDX-License-Identifier: GPL-2.0
/*
 * Disks that are mapped files of the host: /dev/hosta, /dev/hostb and so on, one for each disk= argument.
 *
 * Data is copied as a request is issued, so the guest never waits for the host. A request ends at once, unless the
 * file /sys/block/NAME/timing has been given diskmodel's numbers. It then ends when that model says.
 */
#include <linux/blk-mq.h>
#include <linux/hrtimer.h>
#include <linux/init.h>
#include <linux/version.h>
#include <memshift.h>

/* As many as the network block device has, which serves the model in a QEMU guest. */
#define TAGS 128

struct host_disk {
	struct blk_mq_tag_set tags;
	char *bytes;
};

struct pending {
	struct hrtimer timer;
};

static struct host_disk *timed_disk;

static enum hrtimer_restart finish(struct hrtimer *timer)
{
	blk_mq_end_request(blk_mq_rq_from_pdu(container_of(timer, struct pending, timer)), BLK_STS_OK);
	return HRTIMER_NORESTART;
}

static blk_status_t issue(struct blk_mq_hw_ctx *context, const struct blk_mq_queue_data *data)
{
	struct host_disk *disk = context->queue->queuedata;
	struct request *request = data->rq;
	struct pending *pending = blk_mq_rq_to_pdu(request);
	u64 offset = (u64)blk_rq_pos(request) << SECTOR_SHIFT;
	bool writes = req_op(request) == REQ_OP_WRITE;
	char *place = disk->bytes + offset;
	struct req_iterator iterator;
	struct bio_vec segment;
	unsigned long flags;
	ktime_t now;

	if (!writes && req_op(request) != REQ_OP_READ)
		return BLK_STS_NOTSUPP;
	blk_mq_start_request(request);
	memshift_charge_kernel();
	now = ktime_get();
	rq_for_each_segment(segment, request, iterator) {
		if (writes)
			memcpy_from_bvec(place, &segment);
		else
			memcpy_to_bvec(&segment, place);
		place += segment.bv_len;
	}
	if (disk != timed_disk) {
		blk_mq_end_request(request, BLK_STS_OK);
		return BLK_STS_OK;
	}
	memshift_excuse_kernel(); /* a real disk copies without the CPU */
	local_irq_save(flags);
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
	hrtimer_init(&pending->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	pending->timer.function = finish;
#else
	hrtimer_setup(&pending->timer, finish, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
#endif
	hrtimer_start(&pending->timer, memshift_finish_of(now, offset, blk_rq_bytes(request), writes), HRTIMER_MODE_ABS);
	local_irq_restore(flags);
	return BLK_STS_OK;
}

static ssize_t timing_store(struct device *device, struct device_attribute *attribute, const char *text, size_t length)
{
	if (timed_disk)
		return -EBUSY;
	if (memshift_set_timing(text))
		return -EINVAL;
	timed_disk = dev_to_disk(device)->queue->queuedata;
	return length;
}
static DEVICE_ATTR_WO(timing);

static struct attribute *disk_attrs[] = { &dev_attr_timing.attr, NULL };
ATTRIBUTE_GROUPS(disk);

static const struct blk_mq_ops queue_operations = { .queue_rq = issue };
static const struct block_device_operations disk_operations = { .owner = THIS_MODULE };

static int __init add_host_disk(int index, char *bytes, u64 size, bool read_only)
{
	struct queue_limits limits = { .max_hw_sectors = 65536, .max_segments = USHRT_MAX, .max_segment_size = UINT_MAX };
	struct host_disk *disk = kzalloc(sizeof(*disk), GFP_KERNEL);
	struct gendisk *gendisk;
	int error;

	if (!disk)
		return -ENOMEM;
	disk->bytes = bytes;
	disk->tags = (struct blk_mq_tag_set){
		.ops = &queue_operations,
		.nr_hw_queues = 1,
		.queue_depth = TAGS,
		.numa_node = NUMA_NO_NODE,
		.cmd_size = sizeof(struct pending),
		.timeout = 86400 * HZ,
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 14, 0)
		.flags = BLK_MQ_F_SHOULD_MERGE,
#endif
	};
	error = blk_mq_alloc_tag_set(&disk->tags);
	if (error)
		return error;
	gendisk = blk_mq_alloc_disk(&disk->tags, &limits, disk);
	if (IS_ERR(gendisk))
		return PTR_ERR(gendisk);
	gendisk->fops = &disk_operations;
	gendisk->flags |= GENHD_FL_NO_PART;
	snprintf(gendisk->disk_name, DISK_NAME_LEN, "host%c", 'a' + index);
	set_capacity(gendisk, size >> SECTOR_SHIFT);
	set_disk_ro(gendisk, read_only);
	return device_add_disk(NULL, gendisk, disk_groups);
}

static int __init add_host_disks(void)
{
	unsigned long long size;
	int index, read_only;
	char *bytes;

	for (index = 0; (bytes = memshift_map_disk(index, &size, &read_only)); index++)
		if (add_host_disk(index, bytes, size, read_only))
			panic("memshift: failed: cannot add disk %d", index);
	return 0;
}
device_initcall(add_host_disks);
