about: Debian's 5.10, tracing soft limit reclaim.
extends: debian-5.10
cmdline: trace_event=vmscan:mm_vmscan_memcg_softlimit_reclaim_end
