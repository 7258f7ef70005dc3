about: "Sets each tenant's limit once, from its cgroup's statistics: anonymous memory first, then files."
mechanism: sized_limits
