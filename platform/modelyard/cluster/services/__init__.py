"""Every write to the cluster's tables. A transaction that changes a workload locks its row before any attempt's."""
