cases:
  - name: a paid order is refunded
    inputs: { shop: "https://shop.test" }
    records: [{ order: 7, amount: 20 }]
    calls: { found: { status: paid } }
    sent:
      push: [{ order: 7, amount: 20 }]
  - name: an unpaid order goes back to the queue
    inputs: { shop: "https://shop.test" }
    records: [{ order: 7, amount: 20 }]
    calls: { found: { status: open } }
    error: order 7 is not paid yet
  - name: a refund of nothing is dropped
    inputs: { shop: "https://shop.test" }
    records: [{ order: 7, amount: 0 }]
    error: a refund needs a positive amount
