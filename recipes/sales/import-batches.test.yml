cases:
  - name: orders that come together make one request
    inputs: { warehouse: "https://warehouse.test/orders" }
    records: [{ id: 1 }, { id: 2 }, { id: 3 }]
    output:
      - { count: 3, orders: [{ id: 1 }, { id: 2 }, { id: 3 }] }
