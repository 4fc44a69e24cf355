# Each stage has its own answer to failure: an invalid order is reported and left out, an unknown customer
# gets a default, and storing is retried and otherwise ends the run. See the result at /store.
# Start the demo service first: node recipes/demo/service.js
name: Validate, enrich and store
inputs:
  - { name: api, type: string, default: "http://127.0.0.1:8787" }
pipeline:
  - pull: ${api}/orders
    paginate: page:page
  - validate:
      schema:
        type: object
        required: [id, customer, total]
        properties:
          total: { type: number, minimum: 0 }
    onError: log
    maxErrors: 10
  - http: ${api}/customers/${customer}
    as: account
    concurrency: 4
    cache: 5min
    timeout: 5s
    fallback: { tier: unknown }
  - map: "{id, total, tier: account.tier}"
  - push: ${api}/store
    batchSize: 100
    retry: 5
    backoff: exponential
