# Asks a flaky tracking service about each order. Order 4 never gets an answer, and takes the fallback.
# Start the demo service first: node recipes/demo/service.js
name: Protected API call
inputs:
  - { name: api, type: string, default: "http://127.0.0.1:8787" }
pipeline:
  - pull: ${api}/orders
    paginate: page:page
  - http: ${api}/tracking/${id}
    as: tracking
    retry: 3
    delay: 50ms
    backoff: exponential
    jitter: true
    timeout: 5s
    throttle: 20/1s
    fallback: { status: unknown }
  - map: "{id, status: tracking.status}"
