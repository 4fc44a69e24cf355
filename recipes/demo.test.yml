cases:
  - name: totals the paid orders of each region, largest first
    records: [1, 5, 7, 2]
    calls:
      price service: { unit: 10 }
    output:
      - { region: east, orders: 1, estimated: 0, revenue: 50 }
      - { region: south, orders: 2, estimated: 0, revenue: 40 }

  - name: estimates the price while the service is down
    records: [5]
    calls:
      price service: { error: down }
    output:
      - { region: south, orders: 1, estimated: 1, revenue: 12 }
