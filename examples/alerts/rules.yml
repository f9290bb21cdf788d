groups:
  - name: ipam
    rules:
      - alert: IpamStoreAway
        expr: ipam_store_up == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: ipam serve cannot read the store, so claims probably fail too.

      - alert: IpamPoolRecovering
        expr: ipam_pool_recovering == 1
        labels: { severity: critical }
        annotations:
          summary: Pool {{ $labels.pool }} is recovering and hands out nothing. Run ipam recover.

      - alert: IpamPoolUnreadable
        expr: ipam_pool_readable == 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Pool {{ $labels.pool }} is closed, damaged or from a newer release. Run ipam check.

      - alert: IpamPoolFull
        expr: ipam_pool_addresses{state="free"} == 0 unless on (pool) ipam_pool_frozen == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Pool {{ $labels.pool }} has no free {{ $labels.family }} address.

      - alert: IpamPoolFillingUp
        expr: ipam_pool_time_to_full_seconds > 0 < 14 * 86400
        for: 6h
        labels: { severity: warning }
        annotations:
          summary: At this rate pool {{ $labels.pool }} runs out of {{ $labels.family }} addresses within two weeks.

      - alert: IpamQuotaNearlyUsed
        expr: ipam_quota_used_addresses >= 0.9 * ipam_quota_limit_addresses > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Owners {{ $labels.owners }} have used nine tenths of their {{ $labels.limit }} quota in pool {{ $labels.pool }}.

      - alert: IpamExpiredClaims
        expr: ipam_pool_expired_claims > 0
        for: 1d
        labels: { severity: info }
        annotations:
          summary: Pool {{ $labels.pool }} has had expired claims for a day. Run ipam gc.
