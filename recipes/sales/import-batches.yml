name: Post orders to a warehouse in batches
inputs:
  - { name: warehouse, label: The URL that takes a list of orders, type: string, required: true }
pipeline:
  - message.receive:
      key: sales.order.*
      maxBatchItems: 100
      maxBatchSize: 200KB
  # Here $ is the list of payloads.
  - map: "{ count: $.length, orders: $ }"
  - push: ${warehouse}
    method: POST
    retry: 2
