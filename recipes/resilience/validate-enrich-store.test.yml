cases:
  - name: only valid orders are stored
    records:
      - { id: 1, customer: 1, total: 10 }
      - { id: 2, customer: 1, total: -1 }
    calls:
      account: { tier: gold }
    output: [{ id: 1, total: 10, tier: gold }]
  - name: an unknown customer does not hold an order up
    records: [{ id: 1, customer: 9, total: 10 }]
    calls:
      account: { error: no such customer, status: 404 }
    output: [{ id: 1, total: 10, tier: unknown }]
