rule_files: [../../../../../examples/alerts/rules.yml]
evaluation_interval: 5m
tests:
  - interval: 5m
    input_series:
      - { series: ipam_store_up, values: 0x300 }
      - { series: 'ipam_pool_recovering{pool="restored"}', values: 1x300 }
      - { series: 'ipam_pool_recovering{pool="fine"}', values: 0x300 }
      - { series: 'ipam_pool_readable{pool="damaged"}', values: 0x300 }
      - { series: 'ipam_pool_readable{pool="fine"}', values: 1x300 }
      - { series: 'ipam_pool_addresses{pool="full",state="free"}', values: 0x300 }
      - { series: 'ipam_pool_addresses{pool="retired",state="free"}', values: 0x300 }
      - { series: 'ipam_pool_addresses{pool="fine",state="cooling"}', values: 0x300 }
      - { series: 'ipam_pool_frozen{pool="full"}', values: 0x300 }
      - { series: 'ipam_pool_frozen{pool="retired"}', values: 1x300 }
      - { series: 'ipam_pool_time_to_full_seconds{pool="full"}', values: 0x300 }
      - { series: 'ipam_pool_time_to_full_seconds{pool="growing"}', values: 600000x300 }
      - { series: 'ipam_pool_time_to_full_seconds{pool="fine"}', values: 6000000x300 }
      - { series: 'ipam_quota_used_addresses{pool="ci"}', values: 95x300 }
      - { series: 'ipam_quota_limit_addresses{pool="ci"}', values: 100x300 }
      - { series: 'ipam_quota_used_addresses{pool="fine"}', values: 50x300 }
      - { series: 'ipam_quota_limit_addresses{pool="fine"}', values: 100x300 }
      - { series: 'ipam_pool_expired_claims{pool="ci"}', values: 3x300 }
      - { series: 'ipam_pool_expired_claims{pool="fine"}', values: 0x300 }
    promql_expr_test:
      - expr: count by (alertname, pool) (ALERTS{alertstate="firing"})
        eval_time: 25h
        exp_samples:
          - { labels: '{alertname="IpamStoreAway"}', value: 1 }
          - { labels: '{alertname="IpamPoolRecovering",pool="restored"}', value: 1 }
          - { labels: '{alertname="IpamPoolUnreadable",pool="damaged"}', value: 1 }
          - { labels: '{alertname="IpamPoolFull",pool="full"}', value: 1 }
          - { labels: '{alertname="IpamPoolFillingUp",pool="growing"}', value: 1 }
          - { labels: '{alertname="IpamQuotaNearlyUsed",pool="ci"}', value: 1 }
          - { labels: '{alertname="IpamExpiredClaims",pool="ci"}', value: 1 }
