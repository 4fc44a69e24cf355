# Dispatches one order at a time. Of those that wait, the most urgent goes next, and waiting raises the others.
# Start the demo service first: node recipes/demo/service.js
name: Work routed by priority
inputs:
  - { name: api, type: string, default: "http://127.0.0.1:8787" }
pipeline:
  - pull: ${api}/orders
    paginate: page:page
  - http: ${api}/dispatch
    body: { id: "${id}" }
    as: receipt
    concurrency: 1
    priority: priority
    unordered: true
  - pick: [id, priority]
