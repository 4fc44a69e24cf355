# The risk analysis is slow, so it runs only for the orders whose result reads it: the large ones.
# Start the demo service first: node recipes/demo/service.js
name: Costly analysis on demand
inputs:
  - { name: api, type: string, default: "http://127.0.0.1:8787" }
pipeline:
  - pull: ${api}/orders
    paginate: page:page
  - name: analysis
    lazy: true
    http: ${api}/analysis
    body: { total: "${total}" }
    timeout: 10s
  - map: '{id, risk: total > 1000 ? analysis.risk : "not analysed"}'
