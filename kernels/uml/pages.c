// SPDX-License-Identifier: GPL-2.0
/*
 * Treats the host's mappings of a process as a TLB, which may lose entries.
 *
 * Each scattered page is a mapping of its own, and a host allows a process only vm.max_map_count of them, which is
 * 256 MiB by default. At that limit all are dropped, and each comes back when it is next used. The guest's memory
 * management sees neither step.
 */
#include <linux/mm.h>
#include <linux/sched.h>
#include <asm/mmu_context.h>
#include <memshift.h>
#include <os.h>
#include <skas.h>

/* Returns whether the page tables allow this access, so that it is no fault of the guest's. */
int memshift_restore_page(unsigned long address, int is_write)
{
	pte_t *pte = address < TASK_SIZE ? virt_to_pte(current->mm, address) : NULL;

	if (!pte || !pte_present(*pte) || !pte_read(*pte) || !pte_young(*pte))
		return 0;
	if (is_write && !(pte_write(*pte) && pte_dirty(*pte)))
		return 0;
	set_pte_at(current->mm, address & PAGE_MASK, pte, *pte);
	return 1;
}

int memshift_drop_pages(void)
{
	unmap(current_mm_id(), 0, TASK_SIZE);
	return syscall_stub_flush(current_mm_id());
}
