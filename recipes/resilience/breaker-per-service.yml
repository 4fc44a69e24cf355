# Tells two services of each order. Billing is down: after two failures it is left alone for 30 seconds,
# while shipping goes on.
# Start the demo service first: node recipes/demo/service.js
name: A circuit breaker per service
inputs:
  - { name: api, type: string, default: "http://127.0.0.1:8787" }
pipeline:
  - pull: ${api}/orders
    paginate: page:page
  - explode: '["billing", "shipping"].map((service) => ({id, service}))'
  - http: ${api}/services/${service}?order=${id}
    as: call
    breaker: 2/30s
    breakerBy: service
    onError: wrap
  - map: '{id, service, outcome: call.ok ? "ok" : call.error.code}'
